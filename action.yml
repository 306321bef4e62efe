name: Gatekeeper
description: Passes a pull request that is marked as a refactor only if the program behaves as before.
branding:
  icon: shield
  color: green

inputs:
  token:
    description: Fetches the request, and leaves the comment and the status. Scenarios never see it.
    default: ${{ github.token }}
  working-directory:
    description: The folder that holds oracles/.
    default: .
  junit:
    description: Where to write the verdict as JUnit XML.
  sarif:
    description: Where to write the verdict as SARIF.
  output:
    description: Where to write the verdict as JSON, for a job that posts it.
  post:
    description: Judge nothing, and post this file, which a fork's job wrote.

runs:
  using: composite
  steps:
    # The job's own Python stays first on PATH, since the scenarios run on it.
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - name: Install Gatekeeper
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # On a self-hosted runner, this Python does not find its own library.
        export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}${PYTHON%/bin/*}/lib"
        "$PYTHON" -m venv "$RUNNER_TEMP/gatekeeper"
        "$RUNNER_TEMP/gatekeeper/bin/pip" install --quiet --require-hashes -r "$GITHUB_ACTION_PATH/requirements/runtime.txt"
        "$RUNNER_TEMP/gatekeeper/bin/pip" install --quiet --no-deps "$GITHUB_ACTION_PATH"

    - name: Install the sandbox
      if: inputs.post == ''
      shell: bash
      run: |
        as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
        if ! command -v bwrap >/dev/null; then
          as_root apt-get update -qq
          as_root apt-get install -y -qq bubblewrap
        fi
        # Ubuntu 24.04 keeps user namespaces from bubblewrap. Only a throw-away machine is changed.
        if [ "${RUNNER_ENVIRONMENT:-}" = github-hosted ] && [ -e /proc/sys/kernel/apparmor_restrict_unprivileged_userns ]; then
          as_root sysctl -q -w kernel.apparmor_restrict_unprivileged_userns=0
        fi

    - name: Run Gatekeeper
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        GATEKEEPER_SANDBOX: require
        PYTHON: ${{ steps.python.outputs.python-path }}
        JUNIT: ${{ inputs.junit }}
        SARIF: ${{ inputs.sarif }}
        OUTPUT: ${{ inputs.output }}
        POST: ${{ inputs.post }}
      run: |
        export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}${PYTHON%/bin/*}/lib"
        "$RUNNER_TEMP/gatekeeper/bin/gatekeeper" ci ${JUNIT:+--junit "$JUNIT"} ${SARIF:+--sarif "$SARIF"} \
          ${OUTPUT:+--output "$OUTPUT"} ${POST:+--post "$POST"}
