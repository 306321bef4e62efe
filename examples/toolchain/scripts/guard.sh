#!/bin/sh
# Says whether the notes may be touched.
if [ ! -d notes ]; then
    echo "there is no notes folder" >&2
    exit 2
fi
if [ -n "${NOTES_LOCKED:-}" ]; then
    echo "the notes are locked"
    exit 3
fi
echo "safe to go on"
