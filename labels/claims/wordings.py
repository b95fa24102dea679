"""Reads wordings.txt."""

import re
from pathlib import Path

PAST = "past:"


def read_wordings() -> dict[str, list[str]]:
    wordings = {}
    for line in Path(__file__).with_name("wordings.txt").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            name, says = line.split(": ")
            wordings[name] = re.sub(r"\bY\b", "{object}", re.sub(r"\bX\b", "{subject}", says)).split(" | ")
    return wordings
