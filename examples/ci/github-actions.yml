# Copy to .github/workflows/npbench.yml in a repository whose root is a suite, and set the two values under `env`.
# A pull request with the label `benchmark` is gated. Each push to main is measured, stored and published.
# Its actions run on Node 24, for which a runner of your own must be version 2.327.1 or later.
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

permissions: {}

defaults:
  run:
    shell: bash

# Runs on main take turns, so that none overwrites another's results. Of those that wait, GitHub keeps the newest.
concurrency:
  group: npbench-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  # This job runs the pull request's code, so its token can only read.
  gate:
    if: contains(github.event.pull_request.labels.*.name, 'benchmark')
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2 # The checkout is a merge, whose first parent is the base.
          persist-credentials: false
      - name: Start with no result, which is what the comment says if a later step fails
        run: ": > npbench.md"
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "$REQUIREMENT"
      - name: Measure the base against the merge
        timeout-minutes: 110 # Less than the job's, so that the next step still runs.
        run: npbench gate HEAD^1 . -f "$FRAMEWORKS" --markdown | tee npbench.md "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: comment
          path: npbench.md
          overwrite: true

  # This one can write, and runs none of that code. A fork's token cannot write: its result is the gate's summary.
  comment:
    needs: gate
    if: >-
      !cancelled() && needs.gate.result != 'skipped'
      && github.event.pull_request.head.repo.full_name == github.repository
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
          GIST_TOKEN: ${{ secrets.GIST_TOKEN }} # Optional: a long comment then links to its whole table.
          NUMBER: ${{ github.event.pull_request.number }}

  # The database is the asset of a release, because caches and artifacts expire.
  store:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "$REQUIREMENT"
      - name: Fetch the database
        run: |
          if gh release view npbench-results > /dev/null; then
            gh release download npbench-results --pattern npbench.db
            touch fetched
          fi
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Measure
        # A failed cell exits with 1, and belongs in the history.
        run: npbench run --suite . -f "$FRAMEWORKS" || test $? -eq 1
      - name: Keep a spare, as replacing an asset deletes it first
        uses: actions/upload-artifact@v6
        with:
          name: database
          path: npbench.db
          overwrite: true
      - name: Store the database
        # If the release exists but could not be fetched, creating it fails and nothing is lost.
        run: |
          if test -f fetched; then
            gh release upload npbench-results npbench.db --clobber
          else
            gh release create npbench-results npbench.db --prerelease --notes "The database of npbench"
          fi
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Write the report
        run: |
          mkdir -p npbench-site
          npbench report --suite . -o npbench-site/index.html
          npbench history
      - uses: actions/upload-pages-artifact@v5
        with:
          path: npbench-site

  # In the repository's settings, under Pages, the source must be GitHub Actions.
  publish:
    needs: store
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
