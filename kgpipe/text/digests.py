"""Hashes of text that are the same in every process."""

import hashlib
import zlib


def digest(text: str, size: int = 16) -> str:
    return hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=size).hexdigest()


def hash_number(text: str) -> int:
    """For spreading keys over partitions."""
    return zlib.crc32(text.encode("utf-8", "surrogatepass"))
