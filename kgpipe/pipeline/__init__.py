"""A build: one module for each stage, and `compose.py`, which joins them. Only `runners/` imports Beam."""
