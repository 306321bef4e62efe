"""The fuzzing engine that the gate, `strength` and `init` share."""
