import unicodedata

from kgpipe.text.normalizing import normalize


def test_only_a_pile_of_accents_is_normalised_in_parts():
    prose = "Ire\u0300ne, \u1112\u1161\u11ab and Vie\u0302\u0323t " * 50
    assert normalize("NFC", prose) == unicodedata.normalize("NFC", prose)
    assert normalize("NFKD", "\u0301\u0316" * 300) == ("\u0316" * 15 + "\u0301" * 15) * 20
