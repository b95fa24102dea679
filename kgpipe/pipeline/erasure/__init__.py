"""`--erase`: finds a person in a graph, keeps their names as hashes, and blanks them in every document."""
