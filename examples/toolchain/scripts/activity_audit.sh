#!/bin/sh
# Sums up the activity logs. It is worth running only once a few have piled up.
here=$(dirname "$0")
# A planted prose-coupling that has already broken: the guard was reworded.
if sh "$here/guard.sh" | grep -q "notes are frozen"; then
    echo "skipped"
    exit 0
fi
cut -d ' ' -f 1 activity/*.log | sort | uniq -c
