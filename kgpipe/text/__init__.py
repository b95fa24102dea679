"""Text from bytes, and its words and sentences, with offsets into the text as it was given."""
