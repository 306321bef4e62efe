"""Code that runs in the project's own interpreter: Python 3.9 or later, with nothing installed.

These files travel as text, joined into one by `instrument.runtime_source`, which drops their imports of each
other. So no two of them may define the same name.
"""
