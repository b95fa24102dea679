"""Finds datelines: dates on a line of their own, which say only when the text was written.

Encyclopaedias have none, so a model takes one for the birth or death of the first person named.
"""

from collections.abc import Sequence

import numpy as np

from kgpipe.extract.decoding.candidates import Candidates
from kgpipe.schema import Kind

_WEEKDAYS = frozenset({"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"})


def dateline_clusters(found: Candidates, kinds: Sequence[Kind]) -> list[int]:
    """The clusters that are mentioned in datelines and nowhere else."""
    window = found.window
    if not any(kinds[mention.type] == "time" for mention in found.mentions):
        return []
    is_content = np.array(
        [word.form[0].isalnum() and word.form.lower() not in _WEEKDAYS for word in window.words]
    )
    for mention in found.mentions:
        if kinds[mention.type] == "time":
            is_content[mention.start : mention.end] = False
    in_prose = np.bincount(window.word_sentences, is_content) > 0
    mention_in_prose = in_prose[window.word_sentences[[mention.start for mention in found.mentions]]]
    return np.flatnonzero(np.bincount(found.clusters, mention_in_prose) == 0).tolist()
