# .github/workflows/model.yml: four shards of the audit in rnncheck.toml, then one verdict.
name: model
on: [pull_request]
permissions:
  contents: read
env:
  RNNCHECK: github.com/rnncheck/rnncheck/harness/cmd/rnncheck@latest # pin a release
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - run: go install "$RNNCHECK"
      # Exit 1 and 3 are verdicts, which merge gives for the whole.
      - run: rnncheck audit --shard ${{ matrix.shard }}/4 --json shard-${{ matrix.shard }}.json || [ $? -ne 2 ]
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: |
            shard-*.json
            rnncheck-corpus
  gate:
    needs: shard
    # A skipped job would count as a pass.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install "$RNNCHECK"
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          merge-multiple: true
      - run: rnncheck merge shard-*.json --html report.html --markdown - >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: |
            report.html
            rnncheck-corpus
