# Copy to .github/workflows/. For pull requests from forks, copy gatekeeper-post.yml too.
name: Gatekeeper

on:
  pull_request:
    types: [opened, reopened, synchronize, edited, labeled, unlabeled]
  issue_comment: # for `/gatekeeper waive`
    types: [created]
  merge_group: # a merge queue waits for the status too

permissions:
  contents: read
  pull-requests: write
  statuses: write

# One run at a time for a pull request, so that two can't both make the comment. A newer run cancels one that is
# waiting, so a run that grants a waiver, or is for any other comment, is in a group of its own.
concurrency: >-
  gatekeeper-${{ github.event.action == 'labeled' && github.event.label.name == 'allow-unproven' && github.run_id
  || github.event_name == 'issue_comment' && github.run_id
  || github.event.pull_request.number || github.ref }}

jobs:
  judge:
    if: >-
      github.event_name != 'issue_comment'
      || github.event.issue.pull_request && startsWith(github.event.comment.body, '/gatekeeper waive')
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # The base, not the pull request: the pull request's code then runs nowhere but in the sandbox.
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      # Install here what your scenarios need, such as: - run: pip install -e .
      # Name the repo that you have Gatekeeper from, and a commit of it. No account can have this name.
      - uses: REPLACE__ME/gatekeeper@COMMIT
        timeout-minutes: 25 # before the job's own limit, which cancels the run: that is never posted for a fork
        with:
          output: ${{ runner.temp }}/verdict.json
      # For forks. On Gitea and GitHub Enterprise Server this action refuses to run: see docs/ci.md.
      - if: >-
          !cancelled() && github.event_name == 'pull_request'
          && github.event.pull_request.head.repo.full_name != github.repository
        uses: actions/upload-artifact@v7
        with:
          name: gatekeeper-verdict
          path: ${{ runner.temp }}/verdict.json
          retention-days: 1
          overwrite: true
