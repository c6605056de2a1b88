# This repository's own gate. The endpoint is the simulated one, so it needs no key.
name: Self-gate

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: self-gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  container:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - name: Serve the base's endpoint, the head's, and a slow one
        id: serve
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
          go build -C "$RUNNER_TEMP/base" -o "$RUNNER_TEMP/tokenlag-base" ./cmd/tokenlag
          go build -o "$RUNNER_TEMP/tokenlag-head" ./cmd/tokenlag
          # The runner's address as a container sees it.
          host=$(docker network inspect bridge --format '{{(index .IPAM.Config 0).Gateway}}')
          echo "host=$host" >>"$GITHUB_OUTPUT"
          "$RUNNER_TEMP/tokenlag-base" simulate --listen "$host:8001" --ttft 100ms >/dev/null 2>&1 &
          "$RUNNER_TEMP/tokenlag-head" simulate --listen "$host:8002" --ttft 100ms >/dev/null 2>&1 &
          "$RUNNER_TEMP/tokenlag-head" simulate --listen "$host:8003" --ttft 200ms >/dev/null 2>&1 &
          for port in 8001 8002 8003; do
            curl --silent --output /dev/null --retry 10 --retry-delay 1 --retry-connrefused "http://$host:$port/"
          done
      - name: The head is no slower than the base
        uses: ./
        with:
          url: http://${{ steps.serve.outputs.host }}:8002/v1
          against: http://${{ steps.serve.outputs.host }}:8001/v1
          model: simulated
      - name: Check the slow endpoint, which is meant to fail
        id: slow
        continue-on-error: true
        uses: ./
        with:
          url: http://${{ steps.serve.outputs.host }}:8003/v1
          against: http://${{ steps.serve.outputs.host }}:8001/v1
          model: simulated
          comment: never
      - name: The gate can fail
        env:
          RESULT: ${{ steps.slow.outcome }} ${{ steps.slow.outputs.verdict }}
        run: test "$RESULT" = "failure regression"

  runner:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - name: Serve the endpoint
        shell: bash
        run: |
          go build -o "$RUNNER_TEMP/served/" ./cmd/tokenlag
          "$RUNNER_TEMP/served/tokenlag" simulate --listen 127.0.0.1:8001 --ttft 100ms >/dev/null 2>&1 &
          curl --silent --output /dev/null --retry 10 --retry-delay 1 --retry-connrefused http://127.0.0.1:8001/
      - name: An endpoint is no slower than itself
        uses: ./runner
        with:
          url: http://127.0.0.1:8001/v1
          against: http://127.0.0.1:8001/v1
          model: simulated
          comment: never
