import io
import pickle
from collections import Counter, defaultdict

import pytest

from kgpipe.read import File, LocalFileSystem, ReadOptions, read_shard, split_file
from kgpipe.records import Document, Reject


class Read:
    """What one file gives."""

    def __init__(self, path, shard_bytes=1 << 20, **options):
        fs, options = LocalFileSystem(), ReadOptions(**options)
        self.path, self.notes = str(path), defaultdict(Counter)
        shards = split_file(File(self.path, path.stat().st_size), fs, options, shard_bytes)
        self.shards = pickle.loads(pickle.dumps(shards))
        self.items = [item for shard in self.shards for item in read_shard(shard, fs, options, self.notes)]
        self.documents = [item for item in self.items if isinstance(item, Document)]
        self.rejects = [item for item in self.items if isinstance(item, Reject)]
        self.texts = [document.text for document in self.documents]
        self.ids = [document.doc_id for document in self.documents]
        self.faults = [(reject.source.removeprefix(self.path), reject.code) for reject in self.rejects]


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")

    def read(name, content, **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Read(folder / name, **options)

    return read


@pytest.fixture(scope="session")
def make_pdf():
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject, NumberObject

    def dictionary(**entries):
        return DictionaryObject(
            {NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v for k, v in entries.items()}
        )

    def make_pdf(*pages, password=None, title=None):
        """A page is a list of lines, a string of drawing operators, or None for a picture."""
        writer = PdfWriter()
        for lines in pages:
            page, stream = writer.add_blank_page(595, 842), DecodedStreamObject()
            if lines is None:
                image, one = DecodedStreamObject(), NumberObject(1)
                image.update(dictionary(Subtype="/Image", Width=one, Height=one, ColorSpace="/DeviceGray"))
                image.set_data(b"\0")
                page.update(dictionary(Resources=dictionary(XObject=dictionary(I=writer._add_object(image)))))
                stream.set_data(b"/I Do")
            else:
                font = dictionary(
                    Type="/Font", Subtype="/Type1", BaseFont="/Helvetica", Encoding="/WinAnsiEncoding"
                )
                page.update(dictionary(Resources=dictionary(Font=dictionary(F=font))))
                if not isinstance(lines, str):
                    shown = "".join(f"<{line.encode('cp1252').hex()}> Tj T* " for line in lines)
                    lines = f"BT /F 11 Tf 14 TL 50 800 Td {shown}ET"
                stream.set_data(lines.encode("cp1252"))
            page.replace_contents(stream.flate_encode())
        if title:
            writer.add_metadata({"/Title": title})
        if password is not None:
            writer.encrypt(password, "owner", algorithm="AES-128")
        buffer = io.BytesIO()
        writer.write(buffer)
        return buffer.getvalue()

    return make_pdf
