# Copy to .github/workflows/. A fork's job can't write, so this posts its verdict. It runs none of the fork's code.
# Not for Gitea or GitHub Enterprise Server, where the artifact actions refuse to run: use the service there.
name: Gatekeeper post

on:
  workflow_run:
    workflows: [Gatekeeper]
    types: [completed]

permissions:
  actions: read
  contents: read
  pull-requests: write
  statuses: write

# No `concurrency`: it cancels a run that is waiting, and that run's verdict or waiver would be lost.

jobs:
  post:
    if: >-
      github.event.workflow_run.event == 'pull_request'
      && github.event.workflow_run.head_repository.full_name != github.repository
      && contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion)
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v8
        continue-on-error: true # with no verdict, the next step posts an error
        with:
          name: gatekeeper-verdict
          path: ${{ runner.temp }}/untrusted
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      # Name the repo that you have Gatekeeper from, and a commit of it. No account can have this name.
      - uses: REPLACE__ME/gatekeeper@COMMIT
        with:
          post: ${{ runner.temp }}/untrusted/verdict.json
