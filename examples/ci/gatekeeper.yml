# Copy to .github/workflows/. For requests from forks, copy gatekeeper-post.yml too.
name: Gatekeeper

on:
  pull_request:
    types: [opened, reopened, synchronize, edited, labeled, unlabeled]

permissions:
  contents: read
  pull-requests: write
  statuses: write

# One run at a time for a request, so that two can't both make the comment.
concurrency: gatekeeper-${{ github.event.pull_request.number }}

jobs:
  judge:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # The base, not the request: the request's code then runs nowhere but in the sandbox.
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      # Install here what your scenarios need, such as: - run: pip install -e .
      - uses: OWNER/gatekeeper@v0.1.0 # the repo that you have Gatekeeper from
        timeout-minutes: 25 # before the job's own limit, which cancels the run: that is never posted for a fork
        with:
          output: ${{ runner.temp }}/verdict.json
      - if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name != github.repository }}
        uses: actions/upload-artifact@v4
        with:
          name: gatekeeper-verdict
          path: ${{ runner.temp }}/verdict.json
          retention-days: 1
          overwrite: true
