"""Python source as a syntax tree, whichever version of Python the project is written for."""
