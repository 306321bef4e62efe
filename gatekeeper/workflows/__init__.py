"""One module for each thing that a user asks for. The front ends call these."""
