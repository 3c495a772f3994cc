# `make dist` makes a snapshot with this file, and a tag's workflow a release. PLATFORMS, if set, picks the builds.
version: 2
project_name: fieldwatch

before:
  hooks:
  - sh -c 'mkdir -p bin && sed "/^# The rest is for/,\$d" plugin.yaml >bin/plugin.yaml'

builds:
- &build
  id: linux-amd64
  targets: [linux_amd64]
  skip: '{{ not (contains (envOrDefault "PLATFORMS" "linux/amd64") "linux/amd64") }}'
  main: ./cmd/fieldwatch
  env: [CGO_ENABLED=0]
  flags: [-trimpath]
  ldflags: ['-s -w -X main.version={{ .Version }}']
  mod_timestamp: '{{ .CommitTimestamp }}'
- <<: *build
  id: linux-arm64
  targets: [linux_arm64]
  skip: '{{ not (contains (envOrDefault "PLATFORMS" "linux/arm64") "linux/arm64") }}'
- <<: *build
  id: darwin-amd64
  targets: [darwin_amd64]
  skip: '{{ not (contains (envOrDefault "PLATFORMS" "darwin/amd64") "darwin/amd64") }}'
- <<: *build
  id: darwin-arm64
  targets: [darwin_arm64]
  skip: '{{ not (contains (envOrDefault "PLATFORMS" "darwin/arm64") "darwin/arm64") }}'
- <<: *build
  id: windows-amd64
  targets: [windows_amd64]
  skip: '{{ not (contains (envOrDefault "PLATFORMS" "windows/amd64") "windows/amd64") }}'

archives:
- name_template: 'fieldwatch-{{ .Version }}-{{ .Os }}-{{ .Arch }}'
  wrap_in_directory: true
  format_overrides:
  - {goos: windows, formats: [zip]}
  files:
  - README.md
  - CHANGELOG.md
  - docs
  - manifests
  - fieldwatch-helmfile
  - {src: bin/plugin.yaml, dst: plugin.yaml}

checksum:
  name_template: checksums.txt

snapshot:
  version_template: '{{ envOrDefault "VERSION" .ShortCommit }}'

# CHANGELOG.md has the upgrade steps, and a person publishes the draft.
changelog:
  disable: true
release:
  draft: true
