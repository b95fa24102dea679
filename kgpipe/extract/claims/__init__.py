"""The claim checker, which finds relations that are described in words."""
