"""What a user can say about how records are read."""

import argparse
import codecs
from dataclasses import dataclass
from typing import Self

from kgpipe.errors import KgpipeError


@dataclass(frozen=True, slots=True)
class ReadOptions:
    text_field: str | None = None
    id_field: str | None = None
    carry_fields: tuple[str, ...] = ()
    language: str | None = "en"  # the model's; text in another is flagged
    encoding: str | None = None  # of text that is not UTF-8

    @classmethod
    def from_flags(cls, flags: argparse.Namespace, language: str | None = "en") -> Self:
        names = (name.strip() for value in flags.carry_fields or () for name in value.split(","))
        carried = tuple(dict.fromkeys(filter(None, names)))
        return cls(flags.text_field, flags.id_field, carried, language, flags.encoding or None)


def encoding_named(name: str) -> str:
    """Python's name for it."""
    try:
        b"a".decode(name, "replace")
    except (LookupError, ValueError):
        raise KgpipeError(f"{name!r} is no known encoding. Give one such as windows-1254.") from None
    return codecs.lookup(name).name


def add_read_flags(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--text_field",
        metavar="NAME",
        help="the field or column that holds the text (default: found by name)",
    )
    parser.add_argument(
        "--id_field",
        metavar="NAME",
        help="the field or column that holds the id (default: found by name, else a hash of the text)",
    )
    parser.add_argument(
        "--carry_fields",
        metavar="NAME",
        nargs="+",
        action="extend",
        help="fields to copy to the documents table, besides title, URL and date",
    )
    parser.add_argument(
        "--encoding",
        metavar="NAME",
        help="the encoding of text that is not UTF-8, such as windows-1254 (default: detected)",
    )
