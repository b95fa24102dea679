"""From the model's scores to an extraction."""
