"""A graph's tables as RDF."""
