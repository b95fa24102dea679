"""The prose of a Markdown file: no markup, link targets or code blocks."""

import re
from html import escape

from lxml import etree
from markdown_it import MarkdownIt

from kgpipe.read import limits
from kgpipe.read.faults import Fault
from kgpipe.read.formats.blocks import parse_html, prose_of
from kgpipe.read.records.documents import Prose

_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*\n(?=#|[\w-]+ *[:=])(.{0,20000}?\n)\1[ \t]*(?:\n|\Z)", re.DOTALL
)
_FORMATTING = re.compile(
    r"<!--|</?(?:a|abbr|b|br|cite|code|del|em|font|i|img|ins|kbd|mark|p|s|small|span|strong|su[bp]|u)[\s/>]",
    re.IGNORECASE,
)
_SETTING = re.compile(r"^([\w-]+) *[:=][ \t]*(.+)", re.MULTILINE)


def read_markdown(text: str) -> Prose:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    metadata = {}
    if (front := _FRONT_MATTER.match(text)) and (settings := _SETTING.findall(front[2])):
        metadata = {name.lower(): _unquoted(value.strip()) for name, value in settings}
        text = text[front.end() :]
    # The parser drops what lies deeper than its own limit, so ours is checked first.
    parser = MarkdownIt("commonmark", {"maxNesting": limits.NESTING + 2}).enable(["table", "strikethrough"])
    tokens = parser.parse(text)
    if any(token.level > limits.NESTING for token in tokens):
        raise Fault("too_deep", f"its blocks are nested deeper than the limit of {limits.NESTING} levels")
    for token in tokens:
        for child in token.children or ():
            if child.type == "html_inline" and not _FORMATTING.match(child.content):
                child.type = "text"  # a <script> named in a sentence would hide all that follows
        # Indented text is code to Markdown, but often a paragraph to its author.
        if token.type == "code_block":
            paragraphs = escape(token.content).split("\n\n")
            token.type, token.content = "html_block", "".join(f"<p>{text}</p>" for text in paragraphs)
    page = parse_html(parser.renderer.render(tokens, parser.options, {}))
    etree.strip_elements(page, "pre", with_tail=False)
    return Prose(prose_of(page), {"title": page.xpath("normalize-space(//h1)"), **metadata})


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" else value
