# One load test from four runners. Copy this to .github/workflows/.
# It reads the endpoint and the probes from tokenlag.toml.
name: Load test

on:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: tokenlag-load

env:
  # Set this repository variable to a release's image, with its tag.
  IMAGE: ${{ vars.TOKENLAG_IMAGE }}

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    outputs:
      start: ${{ steps.time.outputs.start }}
    steps:
      # Long enough for every shard to get a runner. One that comes late fails and sends no load.
      - id: time
        run: echo "start=$(date -u -d '+3 minutes' +%FT%TZ)" >>"$GITHUB_OUTPUT"

  shard:
    needs: plan
    runs-on: ubuntu-latest
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Offer a share of 40 requests a second
        env:
          API_KEY: ${{ secrets.API_KEY }}
          NUMBER: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
          START: ${{ needs.plan.outputs.start }}
        run: |
          docker run --rm --network host --user "$(id -u)" -e API_KEY -v "$PWD:/work" -w /work "$IMAGE" \
            load --rate 40 --duration 60s --ttft-target 800ms --gap-target 60ms --tag github-ubuntu \
            --shard "$NUMBER/$SHARDS" --start-at "$START" --out "rows/shard-$NUMBER.jsonl"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: rows-${{ matrix.shard }}
          path: rows/

  merge:
    needs: shard
    # A skipped job would pass for a green one, so this runs even when a shard failed.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: rows-*
          merge-multiple: true
          path: rows
      - name: Merge the rows, and fail if any are missing
        run: |
          tokenlag() { docker run --rm --user "$(id -u)" -v "$PWD:/work" -w /work "$IMAGE" "$@"; }
          cat rows/*.jsonl >rows.jsonl
          tokenlag report rows.jsonl --format html >load.html
          tokenlag load --ledger rows.jsonl --format markdown >>"$GITHUB_STEP_SUMMARY"
          # To gate on the result, commit a baseline from "tokenlag record --ledger rows.jsonl" and add:
          # tokenlag check --ledger rows.jsonl
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: load-report
          path: load.html
