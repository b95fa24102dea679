"""What a user can say about how records are read."""

import argparse
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True, slots=True)
class ReadOptions:
    text_field: str | None = None
    id_field: str | None = None
    carry_fields: tuple[str, ...] = ()
    language: str | None = "en"  # the model's; text in another is flagged

    @classmethod
    def from_flags(cls, flags: argparse.Namespace, language: str | None = "en") -> Self:
        names = (name.strip() for value in flags.carry_fields or () for name in value.split(","))
        return cls(flags.text_field, flags.id_field, tuple(dict.fromkeys(filter(None, names))), language)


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
