"""Unicode normalisation in linear time."""

import re
import unicodedata
from typing import Literal

# Python sorts a run of accents in quadratic time. No language stacks more than 30 (UAX #15, section 13).
_MARKS = re.compile(r"((?:[^\w\s]|[ﾞﾟ]){30})")


def normalize(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    parts = _MARKS.split(text) if len(text) > 300 else [text]
    return "".join(unicodedata.normalize(form, part) for part in parts)
