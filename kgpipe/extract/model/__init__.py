"""A model's folder and settings, and the input that it takes."""
