"""Python. Other packages use these modules, and nothing else of it:

- `language`: the `Language` that the gate uses;
- `whole_program`: probes in every statement, for `strength` and `init`;
- `detect`, `functions` and `syntax`: reading source, for replies and drafters.
"""
