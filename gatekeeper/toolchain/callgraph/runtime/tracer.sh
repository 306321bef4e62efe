# Sourced in a subshell at the top of a traced script, with _gk_file (its number) set. It prints the "start"
# line that tracing.py describes, and uses the POSIX shell's builtins alone, since PATH may be anything.
# shellcheck shell=sh disable=SC2154
_gk_all="$$ $PPID"
_gk_pid=$PPID
while IFS= read -r _gk_stat <"/proc/$_gk_pid/stat"; do
    _gk_stat=${_gk_stat##*") "}
    _gk_stat=${_gk_stat#* }
    _gk_pid=${_gk_stat%% *}
    _gk_all="$_gk_all $_gk_pid"
done
command echo "start $_gk_file $_gk_all"
