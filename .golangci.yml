version: "2"
run:
  build-tags: [alerts, browser, controllers, node]
linters:
  enable: [bodyclose, depguard, errorlint, gocritic, lll, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    depguard:
      rules:
        templates:
          deny:
          - {pkg: text/template, desc: it keeps the linker from dropping unused methods}
          - {pkg: html/template, desc: it keeps the linker from dropping unused methods}
    lll:
      line-length: 140
  exclusions:
    presets: [std-error-handling]
    rules:
    # The tables of rules read as stories with testowner's words in them.
    - {linters: [revive], path: _test\.go, text: dot-imports}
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
