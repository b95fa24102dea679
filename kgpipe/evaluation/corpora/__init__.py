"""Readers of benchmark corpora."""
