# shellcheck shell=sh
# What the scripts share.
store=${TMPDIR:-/tmp}/notes-snapshot

count_notes() {
    find notes -type f | wc -l | tr -d ' '
}
