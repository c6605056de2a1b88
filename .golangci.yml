version: "2"
linters:
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - lll
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    gocognit:
      min-complexity: 25
    gocritic:
      enabled-checks: [ruleguard]
      settings:
        ruleguard:
          failOn: all
          rules: ${base-path}/internal/testkit/lint/plain.go
    lll:
      line-length: 140
    # Imports follow the flow in docs/architecture.md.
    depguard:
      rules:
        before-the-view:
          files:
            - "**/gate/*.go"
            - "**/baseline/*.go"
            - "**/internal/{suite,serve,upstream,probe,run,ledger,ingest,loadtest,check,analysis}/**"
            - "!$test"
          deny:
            - pkg: github.com/tokenlag/tokenlag/internal/view
            - pkg: github.com/tokenlag/tokenlag/internal/render
            - pkg: github.com/tokenlag/tokenlag/internal/action
        before-the-edge:
          files: ["**/internal/{view,render,export}/**", "!$test"]
          deny:
            - pkg: github.com/tokenlag/tokenlag/internal/action
  exclusions:
    presets:
      - std-error-handling
    rules:
      # A row of a test's table, or a recorded event, reads best on one line.
      - path: _test\.go
        linters: [lll]
formatters:
  enable:
    - gofmt
