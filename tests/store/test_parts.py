import math

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from kgpipe.store.parts import divide

ROWS = st.lists(st.sampled_from("abcdefghijkl"), max_size=16)


def strings(rows):
    return pa.array(list(rows), pa.string())


def test_a_part_is_kept_only_if_it_is_large_and_all_its_rows_still_hold():
    earlier = {"whole": strings("abc"), "changed": strings("dex"), "small": strings("f")}
    kept, new = divide(strings("abcdefgh"), earlier, most=4)
    assert kept == ["whole"]
    assert [positions.tolist() for positions in new] == [[3, 4, 5], [6, 7]]


@given(ROWS.filter(len), st.lists(ROWS, max_size=6), st.integers(1, 6))
def test_the_parts_hold_each_row_once_and_stay_few(rows, earlier, most):
    kept, new = divide(strings(rows), {str(n): strings(old) for n, old in enumerate(earlier)}, most)
    held = [row for path in kept for row in earlier[int(path)]]
    assert sorted(held + [rows[position] for part in new for position in part]) == sorted(rows)
    assert all(0 < len(part) <= most for part in new)
    assert len(kept) + len(new) <= 2 * math.ceil(len(rows) / most)
