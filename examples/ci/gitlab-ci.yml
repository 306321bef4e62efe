# Add to .gitlab-ci.yml. The image is one that you build from Gatekeeper's Dockerfile.

# Keep these rules. "Pipelines must succeed" looks only at a merge request's own pipeline once there is one, and
# without them that pipeline would hold this job and none of your tests.
# - If you have a `workflow:` already, it must let merge request pipelines run.
# - A job of yours that has `rules:` or `only:` must match merge request pipelines too.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS
      when: never
    - when: always

gatekeeper:
  stage: test
  image:
    name: $CI_REGISTRY_IMAGE/gatekeeper
    entrypoint: [""]
  variables:
    GIT_DEPTH: "0"
    GATEKEEPER_SANDBOX: require
  # A new title or label starts no pipeline. After marking a merge request, push, or press "Run pipeline".
  rules:
    - if: '$CI_MERGE_REQUEST_TITLE =~ /^\s*((draft:|\[draft\]|\(draft\))\s*)*refactor/i'
    - if: '$CI_MERGE_REQUEST_LABELS =~ /(^|,)refactor(,|$)/i'
  script:
    - git config --global --add safe.directory "$CI_PROJECT_DIR"
    - gatekeeper verify --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --head "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-HEAD}"
