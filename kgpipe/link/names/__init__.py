"""How names are normalised and compared."""
