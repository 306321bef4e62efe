"""Calls into a library, as a source of inputs.

An input is a `script`: a few calls, as Python text. `seeds` come from the tests' own calls and from the `api`.
`edits` and `planner` vary them, within the types that `arguments` knows for each parameter. A run gives `facts`,
and `as_test` writes the first that differs as a test. Nothing here evaluates a script: that is left to the sandbox.
"""
