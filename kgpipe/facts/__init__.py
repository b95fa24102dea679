"""From the claims of single documents to facts."""
