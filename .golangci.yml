version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - misspell
    - revive
    - unconvert
  settings:
    errcheck:
      exclude-functions:
        - (*github.com/google/renameio/v2.PendingFile).Cleanup
    gocritic:
      disabled-checks:
        - dupSubExpr # it misreads the code that cgo generates
  exclusions:
    presets:
      - std-error-handling # Close, Flush, Remove and the Print family

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
