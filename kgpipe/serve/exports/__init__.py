"""A graph in other tools' formats."""
