"""SPARQL on a snapshot."""
