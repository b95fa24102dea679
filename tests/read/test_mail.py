import mailbox
from email.message import EmailMessage

import pytest


def message(text, **headers):
    mail = EmailMessage()
    for name, value in {"From": "Ann Lee <ann@example.org>", **headers}.items():
        mail[name.replace("_", "-")] = value
    mail.set_content(text, charset="iso-8859-9")
    return mail


@pytest.mark.parametrize("name", ["a.EML", "1."])
def test_a_message_gives_its_text_once_and_its_attachments(read, name):
    mail = message("Erdoğan left.", Subject="Irène", Date="Thu, 01 Feb 2024 10:30:00 +0100")
    mail.add_alternative("<p>Erdoğan <b>left</b>.</p>", subtype="html")
    mail.add_attachment("# Notes\n", filename="../notes.md")
    mail.add_attachment(b"\x89PNG", "image", "png")
    mail.add_attachment("# More\n", filename="more.md")
    result = read(name, bytes(mail), carry_fields=("author",))
    assert (result.texts, result.faults) == (["Erdoğan left.", "Notes", "More"], [])
    assert result.ids[2] == f"{result.path}::/more.md"
    first = result.documents[0]
    assert (first.title, first.date) == ("Irène", "2024-02-01T10:30:00+01:00")
    assert first.fields == (("author", "Ann Lee <ann@example.org>"),)
    assert result.notes["skipped_extensions"] == {".png": 1}


def test_a_message_in_html_alone_or_in_an_unknown_charset(read):
    head = b"MIME-Version: 1.0\r\nContent-Type: text/html; charset=x-unknown\r\n\r\n"
    assert read("a.eml", head + "<style>p{}</style><p>Irène<br>left.".encode()).texts == ["Irène\nleft."]


def test_a_mailbox_gives_a_document_for_each_message(read, tmp_path):
    box = mailbox.mbox(tmp_path / "box")
    box.add(message("One.\n\nFrom Lima she left at 10:30.", Message_ID="<1@example.org>"))
    box.add(message("Two."))
    box.close()
    result = read("a.mbox", (tmp_path / "box").read_bytes())
    assert result.texts == ["One.\n\nFrom Lima she left at 10:30.", "Two."]
    assert result.ids == ["1@example.org", *read("a.csv", "text\nTwo.").ids]
    assert result.documents[0].source == f"{result.path}:1"


@pytest.mark.parametrize("name", ["a.msg", "a.eml"])
def test_outlooks_own_format_is_named(read, name):
    (reject,) = read(name, b"\xd0\xcf\x11\xe0" + bytes(508)).items
    assert (reject.code, reject.reason) == ("unsupported_format", "it is an Outlook message; save it as EML")
