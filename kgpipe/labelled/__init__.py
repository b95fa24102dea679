"""Labelled documents, which training and evaluation both read."""
