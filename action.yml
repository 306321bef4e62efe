name: Gatekeeper
description: Passes a pull request that is marked as a refactor only if the program behaves as before.
branding:
  icon: shield
  color: green

inputs:
  token:
    description: Fetches the pull request, and leaves the comment and the status. Scenarios never see it.
    default: ${{ github.token }}
  working-directory:
    description: The folder that holds oracles/.
    default: .
  sandbox:
    description: >-
      require (bubblewrap, or else Landlock), bubblewrap, landlock, auto (with neither, only the static proof
      accepts) or off. With no sandbox, a pull request's code can read the token.
    default: require
  python-version:
    description: The Python that runs Gatekeeper. Scenarios run on the job's own.
    default: "3.14"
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
        python-version: ${{ inputs.python-version }}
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

    # This never fails the job. Gatekeeper falls back to Landlock, and says what is missing if that fails too.
    - name: Set up bubblewrap
      if: inputs.post == '' && inputs.sandbox != 'landlock' && inputs.sandbox != 'off'
      shell: bash
      run: |
        as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi; }
        if ! command -v bwrap >/dev/null; then
          as_root apt-get update -qq || true
          as_root apt-get install -y -qq bubblewrap || echo "bubblewrap could not be installed."
        fi
        if grep -rqs --include=scenarios.json '"clock"' . && ! command -v faketime >/dev/null; then
          as_root apt-get update -qq || true
          as_root apt-get install -y -qq faketime || echo "libfaketime could not be installed."
        fi
        # Ubuntu 24.04 keeps user namespaces from bubblewrap. Only a throw-away machine is changed.
        if [ "${RUNNER_ENVIRONMENT:-}" = github-hosted ] && [ -e /proc/sys/kernel/apparmor_restrict_unprivileged_userns ]; then
          as_root sysctl -q -w kernel.apparmor_restrict_unprivileged_userns=0 || echo "User namespaces stay restricted."
        fi

    - name: Run Gatekeeper
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        GATEKEEPER_SANDBOX: ${{ inputs.sandbox || 'require' }}
        PYTHON: ${{ steps.python.outputs.python-path }}
        JUNIT: ${{ inputs.junit }}
        SARIF: ${{ inputs.sarif }}
        OUTPUT: ${{ inputs.output }}
        POST: ${{ inputs.post }}
      run: |
        export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}${PYTHON%/bin/*}/lib"
        # In a container the checkout belongs to the runner's user, and git would refuse it.
        if [ -z "$POST" ] && [ ! -O "$GITHUB_WORKSPACE" ]; then
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
        fi
        "$RUNNER_TEMP/gatekeeper/bin/gatekeeper" ci ${JUNIT:+--junit "$JUNIT"} ${SARIF:+--sarif "$SARIF"} \
          ${OUTPUT:+--output "$OUTPUT"} ${POST:+--post "$POST"}
