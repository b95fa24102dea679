"""Trains the extraction model from a recipe, and fits the linker."""
