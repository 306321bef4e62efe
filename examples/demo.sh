#!/bin/sh
# An accepted step and a rejected one, on a temporary copy of examples/orders. No model is needed.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

# The demo is the same for everyone: none of your settings, and nothing left in your cache.
unset GATEKEEPER_BASE_URL GATEKEEPER_MODEL GATEKEEPER_API_KEY OPENAI_BASE_URL GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
export XDG_CONFIG_HOME="$work/config" XDG_CACHE_HOME="$work/cache"

expect() {
    wanted=$1
    shift
    printf '\n$ %s\n' "$*"
    status=0
    "$@" || status=$?
    if [ "$status" -ne "$wanted" ]; then
        echo "demo: expected status $wanted, and got $status" >&2
        exit 1
    fi
}

sh "$here/copy.sh" "$work/orders"
cp "$here/wrong-reply.md" "$work/reply.md"
cd "$work/orders"

echo "# 1. Record what the program does today."
expect 0 gatekeeper record

printf '\n# 2. Draft one step, and judge it.\n'
expect 0 gatekeeper propose orders.py

printf '\n# 3. Judge a reply that says "behaviour is unchanged", and has > where >= was.\n'
expect 3 gatekeeper verify ../reply.md

printf '\nOne step was accepted (status 0), and one rejected as drift (status 3).\n'
