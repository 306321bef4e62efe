# Add to .gitlab-ci.yml. The image is one that you build from Gatekeeper's Dockerfile.
gatekeeper:
  image:
    name: $CI_REGISTRY_IMAGE/gatekeeper
    entrypoint: [""]
  variables:
    GIT_DEPTH: "0"
  rules:
    - if: $CI_MERGE_REQUEST_TITLE =~ /^refactor/i
    - if: $CI_MERGE_REQUEST_LABELS =~ /(^|,)refactor(,|$)/i
  script:
    - git config --global --add safe.directory "$CI_PROJECT_DIR"
    - gatekeeper verify --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --head "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-HEAD}"
