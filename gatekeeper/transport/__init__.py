"""What the clients of a model's endpoint and of a forge share."""
