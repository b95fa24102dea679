import pytest

from kgpipe.link.matching.blocks import select_blocks
from kgpipe.link.matching.rows import InBlock


@pytest.mark.parametrize(
    ("block", "matches", "is_scored"),
    [
        ("=roke", [""], False),
        ("=roke", ["surname", "surname"], False),  # two longer names are never compared
        ("=roke", ["surname", "surname", ""], True),
        ("=roke", ["", ""], True),
        ("&acme|globex", ["alias"], False),
        ("&acme|globex", ["alias", "alias"], True),
    ],
)
def test_candidates_are_sent_only_to_a_block_with_a_pair_to_score(block, matches, is_scored):
    rows = [InBlock(block, str(number), match) for number, match in enumerate(matches)]
    assert [row.in_block for row in select_blocks(None, block, rows)] == (rows if is_scored else [])
