"""The prose of an EPUB book: its chapters in reading order."""

import posixpath
from urllib.parse import unquote

from kgpipe.read.faults import Fault
from kgpipe.read.formats.markup.blocks import join_blocks, prose_of, remove
from kgpipe.read.formats.markup.html_tree import parse_html, visible
from kgpipe.read.formats.office.packages import open_package, plain_xml
from kgpipe.read.records.documents import Prose
from kgpipe.text.decoding import decode

_MARKS = (
    "//nav | //*[@*[name() = 'epub:type' or name() = 'role']"
    "[contains(., 'pagebreak') or contains(., 'noteref')]]"
)


def read_epub(data: bytes) -> Prose:
    package = open_package(data)
    index = plain_xml(package.read("META-INF/container.xml")).xpath("string(//rootfile/@full-path)")
    book = plain_xml(package.read(index))
    files = {
        item.get("id"): posixpath.normpath(
            posixpath.join(posixpath.dirname(index), unquote(item.get("href")))
        )
        for item in book.iter("item")
        if "html" in item.get("media-type", "")
    }
    chapters = dict.fromkeys(files[name] for name in book.xpath("//itemref/@idref") if name in files)
    if "META-INF/encryption.xml" in package.namelist():  # it may list only fonts
        locked = plain_xml(package.read("META-INF/encryption.xml")).xpath("//CipherReference/@URI")
        if any(unquote(name) in chapters for name in locked):
            raise Fault("encrypted", "the book is protected by DRM; give a copy without it")
    texts = []
    for chapter in chapters:
        page = visible(parse_html(decode(package.read(chapter))))
        remove(page, page.xpath(_MARKS))
        texts.append(prose_of(page))
    metadata = {"title": book.findtext(".//title"), "author": book.findtext(".//creator")}
    return Prose(join_blocks(texts), {**metadata, "date": book.findtext(".//date")})
