"""How large each input may be. The docs give the same figures."""

MIB = 1024 * 1024

REPLY_BYTES = 8 * MIB
TARGET_BYTES = 2 * MIB
SCENARIO_FILE_BYTES = 16 * MIB
KEPT_OUTPUT_BYTES = 1 * MIB  # a longer stream or file is compared by its digest
OUTPUT_BYTES = 1024 * MIB  # a program that prints more is stopped
STEP_LINES = 200  # added plus removed, in a draft that has no goal
RECEIPTS_BYTES = 64 * MIB  # all of a repo together; the oldest are dropped
CHANGED_STATEMENTS = 600  # old and new together, not counting what is shown statically; more is unproven
INDEXED_FILES = 2000  # of Python; the proof knows further files only by the words in them
CHECK_SECONDS = 600  # for `setup`, and for a check or a trigger that names no timeout
SEARCH_SECONDS = 300  # the default of --budget
GROW_SECONDS = 300  # for exploring, and again for hunting faults; what was found by then is kept
