"""Measurements on real programs. Run each as `python -m benchmarks.<name>`."""
