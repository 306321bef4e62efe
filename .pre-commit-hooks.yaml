# `language: system`, because scenarios must run with the project's own interpreter and packages. A hook
# environment of our own would come first on PATH.
- id: gatekeeper-check
  name: gatekeeper check
  description: The scenarios still match their gold.
  entry: gatekeeper check
  language: system
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: "3.2.0" # the first with these names of stages
  stages: [pre-commit, pre-merge-commit, pre-push, manual]

- id: gatekeeper-verify
  name: gatekeeper verify
  description: The staged change is a refactor, and the oracle could have seen a mistake in it.
  entry: gatekeeper verify --base HEAD
  language: system
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: "3.2.0" # the first with these names of stages
  stages: [pre-commit, manual]
