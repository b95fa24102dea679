"""What the model reads of a text. It knows prose, so whatever is laid out otherwise is rewritten as prose.

Plain prose stays as it is. Offsets in the extraction always point into the text as it was given.
"""

from kgpipe.extract.preparation.bibliography import uninverted_names
from kgpipe.extract.preparation.noise import without_noise
from kgpipe.extract.preparation.rewriting import Rewriting
from kgpipe.extract.preparation.speakers import named_speakers
from kgpipe.extract.preparation.tables import rows_and_items


def prepare(text: str) -> Rewriting:
    rewriting = Rewriting(text)
    for find_edits in (without_noise, uninverted_names, named_speakers, rows_and_items):
        rewriting = rewriting.edited(find_edits(rewriting.text))
    return rewriting
