from kgpipe.records import Extraction, Mention, Relation, Span
from kgpipe.store.segments import decode_extraction, encode_extraction


def test_an_extraction_is_stored_exactly_and_without_its_text():
    text = "𝄞 Zoë left Oslo."
    mentions = (Mention(2, 5, "Zoë", "PER", 0), Mention(11, 15, "Oslo", "LOC", 1))
    extraction = Extraction(mentions, (Relation(0, "P551", 1, 1 / 3, (Span(0, 16),)),), tokens=9)
    encoded = encode_extraction(extraction)
    assert decode_extraction(encoded, text) == extraction
    assert "Oslo" not in encoded
