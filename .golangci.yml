version: "2"
run:
  tests: true
  build-tags: [browser, measure]
linters:
  default: standard
  enable:
    - errorlint
    - gocognit
    - misspell
    - nilerr
    - unconvert
    - wastedassign
  settings:
    gocognit:
      min-complexity: 40
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
