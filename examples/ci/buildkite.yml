# Copy to .buildkite/pipeline.yml in a repository whose root is a suite, and set the values under `env`.
# A pull request with the label `benchmark` is gated. Each commit on main is measured, stored and published.
#
# In the pipeline's GitHub settings, build when labels change, and do not build forks: a fork can rewrite this file.
# The agents must be version 3.106.0 or later, for `secrets:`.
# `$$` leaves a variable to the step's shell.
env:
  # npbench is not on PyPI. Name a repository that holds it, a commit, and the extras for your frameworks.
  REQUIREMENT: npbench[numba] @ git+https://github.com/OWNER/npbench@COMMIT
  FRAMEWORKS: numba
  REPOSITORY: OWNER/NAME
  # A folder that outlives builds, and that all agents of the queue share. Serve its site/ to publish the report.
  RESULTS: /var/lib/npbench

# One agent a machine, with Python 3.11 or later: two jobs side by side would disturb each other's times.
agents:
  queue: benchmark

steps:
  - label: Gate
    key: gate
    if: build.pull_request.labels includes "benchmark" && build.pull_request.repository.fork != true
    timeout_in_minutes: 120
    artifact_paths: npbench.md
    command: |
      : > npbench.md
      python3 -m venv .venv
      . .venv/bin/activate
      pip install "$$REQUIREMENT"
      git fetch origin "$$BUILDKITE_PULL_REQUEST_BASE_BRANCH"
      base=$$(git merge-base HEAD FETCH_HEAD)
      npbench gate "$$base" . -f "$$FRAMEWORKS" --markdown > npbench.md

  # A step of its own, so that the token is not in the environment of the code that is measured.
  - label: Comment
    if: build.pull_request.labels includes "benchmark" && build.pull_request.repository.fork != true
    depends_on: gate
    allow_dependency_failure: true
    timeout_in_minutes: 20
    secrets:
      GITHUB_TOKEN: NPBENCH_GITHUB_TOKEN # a token that may write to this repository's pull requests
    # Without a result, the comment must still replace the earlier one.
    command: |
      : "$${GITHUB_TOKEN:?is not set; this step needs the secret above, and an agent of version 3.106.0 or later}"
      python3 -m venv .venv
      . .venv/bin/activate
      pip install "$$REQUIREMENT"
      : > npbench.md
      buildkite-agent artifact download npbench.md . --step gate || true
      npbench comment npbench.md --repo "$$REPOSITORY" --pr "$$BUILDKITE_PULL_REQUEST"
      buildkite-agent annotate --context npbench < npbench.md

  - label: Store and publish
    if: build.branch == "main" && build.pull_request.id == null
    concurrency: 1
    concurrency_group: npbench/store
    timeout_in_minutes: 120
    artifact_paths: report.html
    # A failed cell exits with 1, and belongs in the history.
    command: |
      python3 -m venv .venv
      . .venv/bin/activate
      pip install "$$REQUIREMENT"
      mkdir -p "$$RESULTS/site"
      npbench run --suite . -f "$$FRAMEWORKS" --db "$$RESULTS/npbench.db" || test $$? -eq 1
      npbench report --suite . --db "$$RESULTS/npbench.db" -o report.html
      cp report.html "$$RESULTS/site/index.html"
      npbench history --db "$$RESULTS/npbench.db"
