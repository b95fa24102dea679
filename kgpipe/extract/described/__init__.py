"""Relations that the user describes in words, and the claim checker finds."""
