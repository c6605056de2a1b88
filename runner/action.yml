name: tokenlag on the runner
description: The tokenlag Action without a container, for a server started in the job and for macOS and Windows.

inputs:
  mode:
    description: Use `check` to compare a round with the baseline, `record` to add rounds to it, or `probe` to measure only.
    default: check
  suite:
    description: The suite file. With `url` and `model`, or with `ledger`, none is needed.
    default: tokenlag.toml
  baseline:
    description: The baseline file.
    default: tokenlag.baseline.json
  ledger:
    description: Rows to read in place of measuring. One file, folder or pattern a line.
  url:
    description: The endpoint or its base address, in place of the suite's.
  model:
    description: The model to ask for, in place of the suite's.
  protocol:
    description: The endpoint's protocol, in place of the suite's.
  api-key:
    description: The key of the suite's `[endpoint]`. Without it, what the suite names is read. Other secrets go in the step's `env`.
  tag:
    description: The vantage point. Without it, the tag of the rows in `ledger`, or else a name for the runner such as `github-ubuntu`.
  runs:
    description: The number of warm runs of each probe, in place of the suite's.
  deadline:
    description: How long a check may send, such as `30m`, before it judges what it has; `0` is no limit. Without it, the suite's, or else `45m`.
  probes:
    description: Names of probes, separated by commas. Only these are measured, checked or recorded.
  load:
    description: With `true`, the round is the suite's `[load]`, and a `ledger` gives only its load tests.
    default: "false"
  traces:
    description: Files of traces, one a line, that give the times of the suite's stages. An app that tokenlag starts needs none.
  sweep:
    description: With `true`, the round is a sweep of the suite's `[load]`, and its capacity is gated.
    default: "false"
  reset:
    description: When recording, `true` starts the tag's baseline anew, or only that of the named probes.
    default: "false"
  against:
    description: The address of a base endpoint to probe in pairs with `url`, or with the preview on `deployment_status`. No baseline is needed then.
  against-model:
    description: The base endpoint's model, if it differs.
  against-api-key:
    description: The base endpoint's key, if it differs.
  on-reroute:
    description: Either `warn` or `fail`. Without it, `fail` on a tag push, a release or a manual run, and else the suite's setting.
  baseline-ref:
    description: Where the check of a pull request takes its suite and baseline from. `head` is the pull request itself and `base` its base branch. A branch, tag or commit works too.
    default: head
  accept-label:
    description: A pull request with this label is checked with its own suite and baseline, whatever `baseline-ref` says, and may be slower than a base that it is compared with side by side.
    default: tokenlag-accept
  comment:
    description: When a pull request gets a comment. `auto` is when there is something to act on; also `always` and `never`.
    default: auto
  issue:
    description: When trouble opens an issue. `auto` is on a schedule; also `always` and `never`.
    default: auto
  matrix:
    description: Tells the jobs of a matrix apart, so that each has its own comment and issue. Set it if the matrix has a value that changes from run to run.
    default: ${{ toJSON(matrix) }}
  propose:
    description: Set `true` to offer the baseline in a pull request, with the recorded rounds or with a check's round where it passed or its request changed.
    default: "false"
  history-branch:
    description: A branch, such as `tokenlag-history`, that keeps each round checked on the default branch, with a page of their history. A pull request only reads it.
  webhook:
    description: The address of a Slack-compatible webhook, from a secret. A check posts there when trouble starts or ends.
  otlp-endpoint:
    description: The address of an OpenTelemetry collector, to which a check pushes its figures over HTTP. Without it, `OTEL_EXPORTER_OTLP_ENDPOINT` is read.
  github-token:
    description: The token for comments, issues, the base branch's files and proposals.
    default: ${{ github.token }}

outputs:
  verdict:
    description: One of `pass`, `regression`, `reroute`, `inconclusive` and `skipped`; `recorded` or `measured` in the other modes. Also `measured` for a check that could only propose a fresh baseline.
    value: ${{ steps.tokenlag.outputs.verdict }}
  ledger:
    description: The path of the rows that were measured or judged.
    value: ${{ steps.tokenlag.outputs.ledger }}
  report:
    description: The path of the HTML report. The JSON, Markdown and JUnit reports are beside it.
    value: ${{ steps.tokenlag.outputs.report }}
  junit:
    description: The path of the JUnit report.
    value: ${{ steps.tokenlag.outputs.junit }}
  results:
    description: The path of the folder that holds the ledger and the reports.
    value: ${{ steps.tokenlag.outputs.results }}
  pull-request:
    description: The address of the pull request that `propose` opened or updated, if any.
    value: ${{ steps.tokenlag.outputs.pull-request }}

runs:
  using: composite
  steps:
    - name: Fetch the released binary
      id: release
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/fetch.sh" "$RUNNER_TEMP/tokenlag-bin"
    # setup-go would change the job's Go for all later steps, so it runs only
    # where there is none that can fetch the toolchain that go.mod asks for.
    - name: Look for Go
      id: go
      if: steps.release.outputs.fetched != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/.."
        if GOTOOLCHAIN=auto GOWORK=off go list -m >/dev/null 2>&1; then
          echo "found=true" >>"$GITHUB_OUTPUT"
        fi
    # A runner loads this action even to skip it, and one before 2.327.1 cannot load v6.
    # It is named by its commit, since a repository that demands that refuses a tag here too.
    - if: steps.release.outputs.fetched != 'true' && steps.go.outputs.found != 'true'
      uses: actions/setup-go@40f1582b2485089dde7abd97c1529aa768e1baff # v5.6.0
      with:
        go-version: stable
        cache: false
    - name: Build tokenlag
      if: steps.release.outputs.fetched != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/.."
        # The job's own Go settings are for its own code.
        export GOTOOLCHAIN=auto GOWORK=off GOFLAGS='' GOOS='' GOARCH='' CGO_ENABLED=0
        go build -buildvcs=false -o "$RUNNER_TEMP/tokenlag-bin/" ./cmd/tokenlag
    - name: Run tokenlag
      id: tokenlag
      shell: bash
      run: exec "$RUNNER_TEMP/tokenlag-bin/tokenlag" action
      env:
        TOKENLAG_ON_RUNNER: "true"
        # Git Bash would turn a key that starts with "/" into a Windows path.
        MSYS2_ENV_CONV_EXCL: "*"
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_LEDGER: ${{ inputs.ledger }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_PROTOCOL: ${{ inputs.protocol }}
        INPUT_API_KEY: ${{ inputs.api-key }}
        INPUT_TAG: ${{ inputs.tag }}
        INPUT_RUNS: ${{ inputs.runs }}
        INPUT_DEADLINE: ${{ inputs.deadline }}
        INPUT_PROBES: ${{ inputs.probes }}
        INPUT_LOAD: ${{ inputs.load }}
        INPUT_TRACES: ${{ inputs.traces }}
        INPUT_SWEEP: ${{ inputs.sweep }}
        INPUT_RESET: ${{ inputs.reset }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_AGAINST_MODEL: ${{ inputs.against-model }}
        INPUT_AGAINST_API_KEY: ${{ inputs.against-api-key }}
        INPUT_ON_REROUTE: ${{ inputs.on-reroute }}
        INPUT_BASELINE_REF: ${{ inputs.baseline-ref }}
        INPUT_ACCEPT_LABEL: ${{ inputs.accept-label }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_ISSUE: ${{ inputs.issue }}
        INPUT_MATRIX: ${{ inputs.matrix }}
        INPUT_PROPOSE: ${{ inputs.propose }}
        INPUT_HISTORY_BRANCH: ${{ inputs.history-branch }}
        INPUT_WEBHOOK: ${{ inputs.webhook }}
        INPUT_OTLP_ENDPOINT: ${{ inputs.otlp-endpoint }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
