"""The prose of a Markdown file: no markup, link targets or code blocks."""

import re
from html import escape
from itertools import accumulate

from lxml import etree
from markdown_it import MarkdownIt

from kgpipe.read import limits
from kgpipe.read.faults import Fault
from kgpipe.read.formats.markup.blocks import prose_of
from kgpipe.read.formats.markup.html_tree import parse_html, visible
from kgpipe.read.records.documents import Prose

_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*\n(?=#|[\w-]+ *[:=])(.{0,20000}?\n)\1[ \t]*(?:\n|\Z)", re.DOTALL
)
_FORMATTING = re.compile(
    r"<!--|</?(?:a|abbr|b|br|cite|code|del|em|font|i|img|ins|kbd|mark|p|s|small|span|strike|strong|su[bp]|u)"
    r"[\s/>]",
    re.IGNORECASE,
)
_SETTING = re.compile(r"^([\w-]+) *[:=][ \t]*(.+)", re.MULTILINE)
_WIKI_LINK = re.compile(r"(!?)\[\[([^\[\]|\n]++)(?:\|([^\[\]\n]++))?\]\](?!\()")
_FOOTNOTE = re.compile(r"^\[\^[\w-]++\]: *|\[\^[\w-]++\]", re.MULTILINE)
_BRACKET_NESTING = 4  # the parser looks this far into the brackets that follow each bracket


def read_markdown(text: str) -> Prose:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    metadata = {}
    if (front := _FRONT_MATTER.match(text)) and (settings := _SETTING.findall(front[2])):
        metadata = {name.lower(): _unquoted(value.strip()) for name, value in settings}
        text = text[front.end() :]
    text = _WIKI_LINK.sub(_shown_name, _FOOTNOTE.sub(lambda note: "\n" * (":" in note[0]), text))
    # The parser drops what lies deeper than its own limit, of which a list takes two levels.
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * limits.NESTING + 4})
    parser.enable(["table", "strikethrough"])
    parser.core.ruler.before(
        "inline", "shallow_brackets", lambda state: state.md.options.update(maxNesting=_BRACKET_NESTING)
    )
    tokens = parser.parse(text)
    depths = accumulate(token.nesting for token in tokens if token.tag in ("blockquote", "li"))
    if max(depths, default=0) > limits.NESTING:
        raise Fault("too_deep", f"its blocks are nested deeper than the limit of {limits.NESTING} levels")
    for token in tokens:
        for child in token.children or ():
            if child.type == "html_inline" and not _FORMATTING.match(child.content):
                child.type = "text"  # a <script> named in a sentence would hide all that follows
        # Indented text is code to Markdown, but often a paragraph to its author.
        if token.type == "code_block":
            paragraphs = escape(token.content).split("\n\n")
            token.type, token.content = "html_block", "".join(f"<p>{text}</p>" for text in paragraphs)
    page = visible(parse_html(parser.renderer.render(tokens, parser.options, {})))
    etree.strip_elements(page, "pre", with_tail=False)
    return Prose(prose_of(page), {"title": page.xpath("normalize-space(//h1)"), **metadata})


def _shown_name(link: re.Match[str]) -> str:
    """`[[folder/Page#Part|alias]]` shows its alias, or else its page. An embedded file shows no text."""
    is_embedded, target, alias = link.groups()
    page, _, part = target.partition("#")
    return "" if is_embedded else alias or page.rpartition("/")[2] or part


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" else value
