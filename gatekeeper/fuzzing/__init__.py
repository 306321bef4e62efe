"""The fuzzing engine that the gate, `strength` and `init` share. It knows no language.

A `harness` runs one instrumented version of the program on an input. The `corpus` keeps the inputs that reached
something new, and has `inputs` make the next ones, or `calls` for a library.
A `mutation_run` tries to kill mutants with them.
"""
