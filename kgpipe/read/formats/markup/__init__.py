"""HTML and Markdown, and the prose of any tree that is shaped like HTML."""
