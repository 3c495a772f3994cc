version: "2"
run:
  build-tags: [alerts, browser, controllers, dist, node]
linters:
  enable: [bodyclose, depguard, errorlint, exhaustive, gochecksumtype, gocritic, lll, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    depguard:
      rules:
        templates:
          deny:
          - {pkg: text/template, desc: it keeps the linker from dropping unused methods}
          - {pkg: html/template, desc: it keeps the linker from dropping unused methods}
    # A switch over actions or verdicts names them all, even if it has a default.
    gochecksumtype:
      default-signifies-exhaustive: false
    exhaustive:
      ignore-enum-types: 'k8s\.io/|go-json-experiment/|^reflect\.|/(analysis|habits|policies|reason)\.'
    lll:
      line-length: 140
  exclusions:
    presets: [std-error-handling]
    rules:
    # The tables of rules read as stories with testowner's words in them.
    - {linters: [revive], path: _test\.go, text: dot-imports}
    - {linters: [exhaustive], path: _test\.go}
    # controller-gen reads a marker from one line.
    - {linters: [lll], source: '^// \+kubebuilder:'}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/fieldwatch/fieldwatch]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
