"""Batches, losses and the optimiser."""
