"""Labels for the claim checker."""
