"""PDF: glyphs to spans, spans to lines and blocks, and blocks to paragraphs."""
