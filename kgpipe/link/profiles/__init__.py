"""What one document says of each thing that it names."""
