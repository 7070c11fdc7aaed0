version: "2"
run:
  build-tags: [real]
linters:
  default: standard
  enable: [errorlint, misspell, unconvert]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
