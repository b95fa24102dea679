"""What the user says about linking. Corrections are held by content, to reach workers and later runs."""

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
from kgpipe.schema import Schema
from kgpipe.settings import known_keys

NONE = "none"


@dataclass(frozen=True)
class LinkingOptions:
    corrections: tuple[Correction, ...] = ()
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
            "link_threshold": self.link_threshold,
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "LinkingOptions":
        """Other keys are ignored, so `data` may be all of a build's options."""
        return cls(
            tuple(Correction(**known_keys(Correction, row)) for row in data.get("corrections", ())),
            data.get("link_threshold", cls.link_threshold),
        )


def add_linking_arguments(parser: argparse.ArgumentParser | argparse._ArgumentGroup) -> None:
    kept = f"kept for later runs; `{NONE}` drops it"
    parser.add_argument(
        "--corrections", metavar="CSV", help=f"must-links, cannot-links, wrong and right facts ({kept})"
    )
    parser.add_argument(
        "--catalogue",
        metavar="FILE",
        help=f"known entities, as CSV, JSON Lines or Parquet, or `wikidata` ({kept})",
    )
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
    if (path := args.corrections) is not None:
        try:
            changes["corrections"] = () if path == NONE else read_corrections(read_bytes(path), path, schema)
        except OSError as error:
            raise KgpipeError(
                f"--corrections {path} cannot be read: {error.strerror or error}. Check the path."
            ) from error
    if args.link_threshold is not None:
        changes["link_threshold"] = args.link_threshold
    return replace(inherited or LinkingOptions(), **changes)
