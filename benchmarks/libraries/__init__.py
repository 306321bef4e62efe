"""Model-style clean-ups of real libraries, which have a test suite and no command line."""
