"""Concept mode: near-identity and bridging between mentions, which links nodes and never merges them."""
