import base64
import gzip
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


@pytest.mark.parametrize("separator", ["From ", "From - Thu Feb  1 10:30:00 2024"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_mailbox_is_cut_only_where_a_message_starts(read, separator, ending):
    texts = ["One.\n\nFrom Lima she left at 10:30.\nShe came back.", "Two."]
    box = "".join(f"{separator}\nSubject: Trip\n\n{text}\n\n" for text in texts)
    assert read("a.mbox", box.replace("\n", ending)).texts == texts


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("UTF-8", "utf-8-sig", "Irène left."),
        ("latin1", "cp1252", "“Irène” left."),
        ("iso-8859-9", "cp1254", "“Erdoğan” left."),
        ("gb2312", "gbk", "朱镕基 left."),
        ("ks_c_5601-1987", "cp949", "똠방 left."),
        ("shift_jis", "cp932", "髙橋 left."),
        ("windows-874", "cp874", "สมชาย left."),
    ],
)
def test_a_charset_is_read_as_mail_programs_mean_it(read, label, codec, text):
    head = f"Content-Type: text/plain; charset={label}\n\n"
    assert read("a.eml", head.encode() + text.encode(codec)).texts == [text]


@pytest.mark.parametrize("header", ["Message-ID: <>", "To: a@, <", 'Cc: "'])
def test_a_malformed_header_does_not_cost_the_message(read, header):
    data = f"From: =?utf-8?q?Ir=C3=A8ne?= <i@example.org>\n{header}\n\nAda left."
    (document,) = read("a.eml", data, carry_fields=("from",)).items
    assert (document.text, document.fields) == ("Ada left.", (("from", "Irène <i@example.org>"),))


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_blank_line_above_the_headers_and_any_line_ending(read, ending):
    (document,) = read("a.eml", "\nSubject: Trip\n\nOne.\n\nTwo.\n".replace("\n", ending)).items
    assert (document.title, document.text) == ("Trip", "One.\n\nTwo.")


def test_a_message_attached_in_base64(read):
    attached = base64.encodebytes(bytes(message("Erdoğan left."))).decode()
    data = (
        "Content-Type: multipart/mixed; boundary=b\n\n--b\n\nSee this.\n--b\n"
        f"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n{attached}--b--\n"
    )
    assert read("a.eml", data).texts == ["See this.\n\nErdoğan left."]


@pytest.mark.parametrize(
    "kind", ["application/pkcs7-mime; name=smime.p7m", "multipart/encrypted; boundary=b"]
)
def test_an_encrypted_message_is_a_reject(read, kind):
    sealed = f"Content-Type: {kind}\n\n--b\n\nMIAG\n--b--\n"
    assert read("a.eml", sealed).faults == [("", "encrypted")]
    result = read("a.mbox", f"From \n{sealed}\nFrom \nSubject: Trip\n\nAda left.\n")
    assert (result.texts, result.faults) == (["Ada left."], [(":1", "encrypted")])


@pytest.mark.parametrize("rest", ["Subj", "Subject: Trip\n\nTw"])
def test_a_mailbox_that_breaks_off_keeps_its_whole_messages(read, rest):
    data = gzip.compress(f"From \nSubject: Trip\n\nOne.\n\nFrom \n{rest}".encode())[:-8]
    result = read("a.mbox.gz", data)
    assert (result.texts, [reject.code for reject in result.rejects]) == (["One."], ["truncated"])
