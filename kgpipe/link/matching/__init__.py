"""From profiles to entities."""
