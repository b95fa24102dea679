import pyarrow as pa

from kgpipe.store.parquet import values_of
from kgpipe.store.tables import SPANS


def test_lists_and_structs_come_as_tuples_however_the_column_is_cut():
    rows = [((0, 4),), (), ((5, 9), (10, 12)), ((13, 20),)]
    array = pa.array(rows, SPANS)
    assert values_of(array) == rows
    assert values_of(array[2:]) == rows[2:]
    assert values_of(pa.chunked_array([array[:1], array[2:]])) == rows[:1] + rows[2:]
    assert values_of(pa.chunked_array([], SPANS)) == []
