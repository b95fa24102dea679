"""A record's fields, as a document."""
