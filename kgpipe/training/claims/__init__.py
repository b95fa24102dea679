"""Trains the claim checker."""
