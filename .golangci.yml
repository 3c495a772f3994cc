version: "2"
run:
  build-tags: [alerts, browser, controllers]
linters:
  enable: [bodyclose, errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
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
