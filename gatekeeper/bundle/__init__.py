"""What is sent to a model: the prompt, its budget and the secret scan."""
