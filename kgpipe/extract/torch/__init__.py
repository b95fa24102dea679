"""TAG in PyTorch, for training and for a GPU."""
