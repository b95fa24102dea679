"""The marks with which mail quotes an earlier message."""

import re


def without_quote_marks(text: str) -> str:
    """A name or a date in quoted mail may wrap around the next line's ">"."""
    return re.sub(r"\n[> ]+", "\n", text) if ">" in text else text
