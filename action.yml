name: tokenlag
description: Fail a job when a streaming LLM endpoint gets slower, and tell when another model is answering.
branding:
  icon: clock
  color: blue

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
  ledger:
    description: The path of the rows that were measured or judged.
  report:
    description: The path of the HTML report. The JSON, Markdown and JUnit reports are beside it.
  junit:
    description: The path of the JUnit report.
  results:
    description: The path of the folder that holds the ledger and the reports.
  pull-request:
    description: The address of the pull request that `propose` opened or updated, if any.

runs:
  using: docker
  image: Dockerfile
  args: [action]
