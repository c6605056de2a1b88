# The same load from several regions at once, one tag each. Copy this to
# .github/workflows/, and name your own runner groups in the matrix.
# It reads the endpoint and the probes from tokenlag.toml.
name: Load test by region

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
      - id: time
        run: echo "start=$(date -u -d '+3 minutes' +%FT%TZ)" >>"$GITHUB_OUTPUT"

  region:
    needs: plan
    runs-on:
      group: ${{ matrix.region }}
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        region: [eu-west, us-east, ap-south]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Offer 5 requests a second from this region
        env:
          API_KEY: ${{ secrets.API_KEY }}
          REGION: ${{ matrix.region }}
          # With one seed, all regions would send at the very same moments.
          SEED: ${{ strategy.job-index }}
          START: ${{ needs.plan.outputs.start }}
        run: |
          docker run --rm --network host --user "$(id -u)" -e API_KEY -v "$PWD:/work" -w /work "$IMAGE" \
            load --rate 5 --duration 60s --ttft-target 800ms --tag "$REGION" \
            --seed "$SEED" --start-at "$START" --out "rows/$REGION.jsonl"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: rows-${{ matrix.region }}
          path: rows/

  report:
    needs: region
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: rows-*
          merge-multiple: true
          path: rows
      - name: Set the regions side by side
        run: docker run --rm -v "$PWD:/work" -w /work "$IMAGE" report rows/*.jsonl --format markdown >>"$GITHUB_STEP_SUMMARY"
      - name: Fail if a region did
        if: needs.region.result != 'success'
        run: exit 1
