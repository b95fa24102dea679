"""What the user says about linking. Files are held by content, so that they reach workers and later runs."""

import argparse
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from kgpipe.errors import KgpipeError
from kgpipe.link.catalogue.corrections import (
    CANNOT_LINK,
    OF_FACTS,
    Correction,
    LinkRules,
    WrongFacts,
    read_corrections,
)
from kgpipe.link.catalogue.entries import CatalogueEntry, read_catalogue
from kgpipe.schema import Schema
from kgpipe.settings import known_keys

NONE = "none"


@dataclass(frozen=True)
class LinkingOptions:
    corrections: tuple[Correction, ...] = ()
    catalogue: tuple[CatalogueEntry, ...] = ()
    link_threshold: float = 0.5

    def __post_init__(self) -> None:
        if not 0 < self.link_threshold < 1:
            raise KgpipeError(
                f"--link_threshold is {self.link_threshold}. Give a probability above 0 and below 1."
            )

    @cached_property
    def corrects_facts(self) -> bool:
        return any(correction.action in OF_FACTS for correction in self.corrections)

    @property
    def cannot_links(self) -> list[Correction]:
        return [correction for correction in self.corrections if correction.action == CANNOT_LINK]

    @cached_property
    def wrong_facts(self) -> WrongFacts:
        return WrongFacts(self.corrections)

    @cached_property
    def link_rules(self) -> LinkRules:
        return LinkRules(self.corrections)

    def to_dict(self) -> dict[str, Any]:
        return {
            "corrections": [correction._asdict() for correction in self.corrections],
            "catalogue": [entry._asdict() | {"aliases": list(entry.aliases)} for entry in self.catalogue],
            "link_threshold": self.link_threshold,
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "LinkingOptions":
        """Other keys are ignored, so `data` may be all of a build's options."""
        return cls(
            tuple(Correction(**known_keys(Correction, row)) for row in data.get("corrections", ())),
            tuple(
                CatalogueEntry(**known_keys(CatalogueEntry, row))._replace(aliases=tuple(row["aliases"]))
                for row in data.get("catalogue", ())
            ),
            data.get("link_threshold", cls.link_threshold),
        )


def add_linking_arguments(parser: argparse.ArgumentParser | argparse._ArgumentGroup) -> None:
    kept = f"kept for later runs; `{NONE}` drops it"
    parser.add_argument(
        "--corrections", metavar="CSV", help=f"must-links, cannot-links, wrong and right facts ({kept})"
    )
    parser.add_argument("--catalogue", metavar="FILE", help=f"known entities, as CSV or JSON Lines ({kept})")
    parser.add_argument(
        "--link_threshold",
        type=float,
        metavar="P",
        help=f"the least score at which entities merge (default: {LinkingOptions.link_threshold})",
    )


def linking_options_from(
    args: argparse.Namespace,
    schema: Schema,
    read_bytes: Callable[[str], bytes],
    inherited: LinkingOptions | None = None,
) -> LinkingOptions:
    """The inherited options, but for the flags that were given."""
    changes: dict[str, Any] = {}
    for flag, read in (("corrections", read_corrections), ("catalogue", read_catalogue)):
        path = getattr(args, flag)
        if path is None:
            continue
        try:
            changes[flag] = () if path == NONE else read(read_bytes(path), path, schema)
        except OSError as error:
            raise KgpipeError(
                f"--{flag} {path} cannot be read: {error.strerror or error}. Check the path."
            ) from error
    if args.link_threshold is not None:
        changes["link_threshold"] = args.link_threshold
    return replace(inherited or LinkingOptions(), **changes)
