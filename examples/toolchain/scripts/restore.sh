#!/bin/sh
# Puts the last snapshot back.
here=$(dirname "$0")
# shellcheck source=/dev/null
. "$here/common.sh"

sh "$here/guard.sh" >/dev/null || exit 1
if [ ! -d "${store:?}" ]; then
    echo "there is no snapshot" >&2
    # A planted exit-code-clash: this code is not declared.
    exit 4
fi
cp "$store"/* notes
echo "restored $(count_notes) notes"
