"""Metrics that are independent of any corpus."""
