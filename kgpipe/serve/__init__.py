"""The ways to read a built graph."""
