"""Bounds on input, well above real use, so that no file can exhaust a worker. docs/inputs.md lists them."""

MIB = 1 << 20

TEXT_CHARACTERS = 16_000_000
RECORD_BYTES = 64 * MIB  # a line, row or JSON value; a text, Markdown or HTML file
BINARY_FILE_BYTES = 512 * MIB  # PDF and office files, which are mostly pictures
XML_BYTES = 128 * MIB  # in one Office, OpenDocument or EPUB file
JSON_CONTAINERS = 4_000_000  # in one value; each takes some 100 bytes of memory
SHEET_CELLS = 20_000_000  # from the first to the farthest, empty ones too
ARCHIVE_NESTING = 3
NESTING = 100  # JSON and Markdown
HTML_NESTING = 1000  # tags that nobody closed pile up in real pages

# Prose shrinks by a factor of 3 to 10. A file past this ratio is refused once it is also past either size.
COMPRESSION_RATIO = 200
INFLATED_BYTES = 1024 * MIB
INFLATED_LINES = 1_000_000
ARCHIVE_BYTES = 64 * MIB  # in place of INFLATED_BYTES, for all the files of an archive together
