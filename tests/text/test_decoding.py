import gzip

import pytest

from kgpipe.errors import KgpipeError
from kgpipe.text.decoding import decode_file

SHEET = "name,other_name\r\nIrène Joliot-Curie,Curie’s daughter\r\n„Weiß“,McÉlroy\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_a_file_gives_its_text_however_it_was_saved(encoding):
    assert decode_file(SHEET.encode(encoding), "names.csv") == SHEET


def test_a_row_in_another_encoding_garbles_no_other():
    data = "Citroën,Skłodowska\n".encode() + "Café,Bar\n".encode("cp1252")
    assert decode_file(data, "names.csv") == "Citroën,Skłodowska\nCafé,Bar\n"


def test_a_file_that_is_not_text_is_refused():
    with pytest.raises(KgpipeError, match=r"names\.csv is not text"):
        decode_file(gzip.compress(SHEET.encode(), mtime=0), "names.csv")
