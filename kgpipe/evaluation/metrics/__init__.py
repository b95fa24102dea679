"""Measures that know no corpus."""
