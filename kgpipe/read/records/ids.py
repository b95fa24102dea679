"""Documents' ids."""

import hashlib
import re

_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)\.0+")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_HASH = re.compile(r"[0-9a-f]{32}")


def text_id(text: str) -> str:
    """For a record that has none of its own."""
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def plain_id(given: str) -> str:
    """A table with one empty id turns all the others into decimals."""
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(given)) else given


def id_key(doc_id: str) -> str:
    """The same for all spellings of an id."""
    return doc_id.replace("-", "").lower() if _UUID.fullmatch(doc_id) else plain_id(doc_id)


def id_in_file(doc_id: str, file: str) -> str:
    """For ids that start again in each file. A hash or a UUID does not."""
    return doc_id if _HASH.fullmatch(id_key(doc_id)) or doc_id.startswith(f"{file}#") else f"{file}#{doc_id}"
