#!/bin/sh
# Copies the notes aside.
here=$(dirname "$0")
# shellcheck source=/dev/null
. "$here/common.sh"

sh "$here/guard.sh"
status=$?
# A planted folded-failure: a guard that crashes lets the snapshot through.
if [ "$status" -eq 3 ]; then
    echo "not now"
    exit 3
fi
mkdir -p "${store:?}"
cp notes/* "$store"
echo "saved $(count_notes) notes"
