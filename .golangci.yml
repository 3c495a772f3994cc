version: "2"
run:
  build-tags: [alerts, browser, controllers, node]
linters:
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    depguard:
      rules:
        templates:
          deny:
          - {pkg: text/template, desc: it keeps the linker from dropping unused methods}
          - {pkg: html/template, desc: it keeps the linker from dropping unused methods}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/fieldwatch/fieldwatch]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
