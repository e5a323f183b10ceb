# Copy to .github/workflows/npbench.yml in a repository whose root is a suite, and set the three values under `env`.
# Each push to main is measured and sent to `npbench serve`. A pull request with the label `benchmark` is measured
# once, and compared with the server's results of main. Add the server's token as the secret NPBENCH_TOKEN.
name: npbench

on:
  pull_request:
    types: [opened, reopened, synchronize, labeled]
  push:
    branches: [main]

env:
  # npbench is not on PyPI. Name a repository that holds it, a commit, and the extras for your frameworks.
  REQUIREMENT: npbench[numba] @ git+https://github.com/OWNER/npbench@COMMIT
  FRAMEWORKS: numba
  SERVER: https://HOST

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  # Only cells of like hardware are compared, and hosted runners differ. A fork's code is kept off your own runner.
  measure:
    if: >-
      github.event_name == 'push'
      || contains(github.event.pull_request.labels.*.name, 'benchmark')
      && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: self-hosted
    timeout-minutes: 120
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Start with no result, which is what the comment says if a later step fails
        run: ": > npbench.md"
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "$REQUIREMENT"
      - name: Measure
        timeout-minutes: 110 # Less than the job's, so that the last step still runs.
        # A failed cell exits with 1, and belongs in the history and in the comparison.
        run: npbench run --suite . -f "$FRAMEWORKS" --label "$GITHUB_REF_NAME" || test $? -eq 1
      - name: Add the run to the history of main
        if: github.event_name == 'push'
        run: npbench push "$SERVER"
        env:
          NPBENCH_TOKEN: ${{ secrets.NPBENCH_TOKEN }}
      - name: Compare the run with main, which needs no token
        if: github.event_name == 'pull_request'
        run: npbench compare "$SERVER#main" last --markdown | tee npbench.md "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        uses: actions/upload-artifact@v6
        with:
          name: comment
          path: npbench.md
          overwrite: true

  # This one can write to the pull request, and runs none of its code.
  comment:
    needs: measure
    if: ${{ !cancelled() && github.event_name == 'pull_request' && needs.measure.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      pull-requests: write
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "$REQUIREMENT"
      - uses: actions/download-artifact@v7
        with:
          name: comment
        continue-on-error: true # Without a result, the comment must still replace the earlier one.
      - run: |
          touch npbench.md
          npbench comment npbench.md --pr "$NUMBER"
        env:
          GITHUB_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
