"""Judging a graph: its doubts, an audit of its precision, and the corrections that follow."""
