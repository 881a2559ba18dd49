version: "2"
run:
  build-tags: [gms_pure_go]
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, unparam, wastedassign]
  settings:
    staticcheck:
      # ST1005: messages begin with names such as MySQL.
      checks: [all, -ST1005]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
