"""Which files the input names, and what they are called in a graph."""
