"""Code that runs inside the traced programs."""
