# Copy to .github/workflows/. A fork's job can't write, so this posts its verdict. It runs none of the fork's code.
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

concurrency: gatekeeper-post-${{ github.event.workflow_run.head_repository.full_name }}-${{ github.event.workflow_run.head_branch }}

jobs:
  post:
    if: >-
      github.event.workflow_run.event == 'pull_request'
      && github.event.workflow_run.head_repository.full_name != github.repository
      && contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion)
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v5
        continue-on-error: true # with no verdict, the next step posts an error
        with:
          name: gatekeeper-verdict
          path: ${{ runner.temp }}/untrusted
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: OWNER/gatekeeper@v0.1.0 # the repo that you have Gatekeeper from
        with:
          post: ${{ runner.temp }}/untrusted/verdict.json
