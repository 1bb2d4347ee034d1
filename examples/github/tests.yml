# Runs every lane in shards, and joins the results into one verdict, one job summary and one report page.
# Copy it to .github/workflows/, and change the lines that are marked.
name: Tests

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  PYLIT_SOURCE: ./third_party/pylit # change: a path or a git+https address that pip can install pylit from

jobs:
  shard:
    name: ${{ matrix.lane }}, shard ${{ matrix.shard }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        lane: [field, next] # change: the lanes of pylit.toml, or `local` if it has none
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: pip install "$PYLIT_SOURCE" # change: also install or build this lane's toolchain
      - name: Run
        env:
          LANE: ${{ matrix.lane }}
          SHARD: ${{ matrix.shard }}
        run: >
          pylit smoke smoke-limbo smoke-dev --lane "$LANE" --num-shards 3 --run-shard "$SHARD"
          --succinct --github-log -o "results/$LANE-$SHARD.json"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results-${{ matrix.lane }}-${{ matrix.shard }}
          path: results/
          overwrite: true

  # Make this the required check: it fails on a failure that blocks, and on a shard or a lane that never reported.
  verdict:
    needs: shard
    if: ${{ always() }} # GitHub counts a required job that was skipped as passed
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: pip install "$PYLIT_SOURCE"
      - uses: actions/download-artifact@v4
        with:
          pattern: results-*
          merge-multiple: true
          path: results
      - name: Merge
        run: pylit merge results/*.json --all-lanes --github --html report.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report.html
          overwrite: true
