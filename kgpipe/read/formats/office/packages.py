"""What the formats that are zipped XML have in common: Word, PowerPoint, Excel, OpenDocument and EPUB."""

import io
import posixpath
import re
import zipfile

from lxml import etree

from kgpipe.read import limits
from kgpipe.read.content import check_ratio
from kgpipe.read.faults import Fault, too_large
from kgpipe.read.formats.detection import OLE_SIGNATURE

_MEDIA = re.compile(
    r"(?i)\.(?:png|jpe?g|gif|bmp|tiff?|webp|[ew]mf|mp[34]|m4[av]|mov|wav|[ot]tf)\Z|/embeddings/"
)
_DEFAULT_TITLES = ("Word Document", "PowerPoint Presentation")  # these are nobody's


def open_package(data: bytes) -> zipfile.ZipFile:
    """Raises `Fault` for one that no parser should see."""
    encrypted = Fault("encrypted", "the file is encrypted; save a copy without the password")
    if data.startswith(OLE_SIGNATURE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise encrypted
        raise Fault("unsupported_format", "it is an old Office file; save it as DOCX or PPTX")
    package = zipfile.ZipFile(io.BytesIO(data))
    parts = package.infolist()
    # zipfile never returns more than a part declares.
    if sum(part.file_size for part in parts) > limits.BINARY_FILE_BYTES:
        raise too_large("the unpacked file", limits.BINARY_FILE_BYTES, "file_too_large")
    xml_size = sum(part.file_size for part in parts if not _MEDIA.search(part.filename))
    if xml_size > limits.XML_BYTES:
        raise too_large("the unpacked text", limits.XML_BYTES, "file_too_large")
    if xml_size > limits.XML_BYTES // 8:  # parsed, it takes twenty times as much
        check_ratio(xml_size, len(data))
    manifest = "META-INF/manifest.xml"  # OpenDocument's
    if manifest in package.namelist() and b"encryption-data" in package.read(manifest):
        raise encrypted
    return package


def related_parts(package: zipfile.ZipFile, part: str, *kinds: str) -> dict[str, str]:
    """The names of the parts that one refers to, by the references' ids. The part "" is the package.

    A kind is the end of a relationship's type, which is the same in Strict Open XML.
    """
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    if part and listing not in package.namelist():
        return {}
    return {
        link.get("Id"): posixpath.normpath(posixpath.join("/", folder, link.get("Target"))).lstrip("/")
        for link in plain_xml(package.read(listing))
        if link.get("Type").rpartition("/")[2] in kinds and link.get("TargetMode") != "External"
    }


def core_properties(package: zipfile.ZipFile) -> dict[str, str]:
    names = related_parts(package, "", "core-properties").values()
    given = {element.tag: element.text or "" for name in names for element in plain_xml(package.read(name))}
    title = given.get("title", "")
    return {"title": "" if title in _DEFAULT_TITLES else title, "author": given.get("creator", "")}


def plain_xml(data: bytes) -> etree._Element:
    """With no namespaces in the names of its elements and attributes."""
    root = etree.fromstring(
        data, etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    )
    etree.strip_elements(root, etree.Entity, with_tail=False)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        for name, value in element.items():
            element.set(name.rpartition("}")[2], value)
    return root


def rename(root: etree._Element, html_tags: dict[str, str], spans: tuple[str, ...] = ()) -> None:
    """Gives elements the names of their like in HTML. All others are no more than their text.

    `spans` are the format's names for a cell's colspan and rowspan.
    """
    for element in root.iter():
        element.tag = html_tags.get(element.tag, "span")
        for ours, theirs in zip(("colspan", "rowspan"), spans if element.tag == "td" else (), strict=False):
            element.set(ours, element.get(theirs, "1"))
