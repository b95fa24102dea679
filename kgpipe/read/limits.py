"""Bounds on input, well above real use, so that no file can exhaust a worker. docs/inputs.md lists them."""

MIB = 1 << 20

TEXT_CHARACTERS = 16_000_000
RECORD_BYTES = 64 * MIB  # a line, row or JSON value; a text, Markdown or HTML file
BINARY_FILE_BYTES = 512 * MIB  # PDF and DOCX, which are mostly pictures
XML_BYTES = 128 * MIB  # in one Office, OpenDocument or EPUB file
NESTING = 100  # JSON and Markdown
HTML_NESTING = 1000  # tags that nobody closed pile up in real pages

# Prose shrinks by a factor of 3 to 10. A file past this ratio is refused once it is also past either size.
COMPRESSION_RATIO = 200
INFLATED_BYTES = 1024 * MIB
INFLATED_LINES = 1_000_000
