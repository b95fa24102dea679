"""Finds the passages that answer a question, by their words and by the entities that they share."""
