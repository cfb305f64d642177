"""The text of HTML and Markdown, block by block, each with the headings that it stands under."""

from collections.abc import Collection
from html.parser import HTMLParser

from markdown_it import MarkdownIt

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    "p", "div", "li", "ul", "ol", "dt", "dd", "tr", "table", "caption", "figure", "figcaption",
    "blockquote", "section", "article", "main", "body", "summary", "details", *_HEADINGS,
}  # fmt: skip
_FURNITURE = {
    "script",
    "style",
    "title",
    "nav",
    "footer",
    "noscript",
    "template",
    "svg",
    "pre",
    "select",
}

Block = tuple[str, str | None]
"""Text, and its headings joined by " > "."""


def html_blocks(html: str, leave_out: Collection[str] = ()) -> list[Block]:
    parser = _Parser({*_FURNITURE, *leave_out})
    parser.feed(html)
    parser.close()
    parser.end_block()
    return parser.blocks


def markdown_blocks(text: str, leave_out: Collection[str] = ()) -> list[Block]:
    return html_blocks(MarkdownIt().enable(["table", "strikethrough"]).render(text), leave_out)


class _Parser(HTMLParser):
    """Article extractors drop captions, and in these guides many tips are captions."""

    def __init__(self, leave_out: set[str]) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        self._leave_out, self._left_out_depth = leave_out, 0
        self._pieces: list[str] = []
        self._headings: dict[int, str] = {}
        self._level: int | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _BLOCKS:
            self.end_block()
        if tag in self._leave_out:
            self._left_out_depth += 1
        elif tag in _HEADINGS:
            self._level = _HEADINGS[tag]
        elif tag in ("br", "td", "th"):
            self._pieces.append(" ")

    def handle_endtag(self, tag: str) -> None:
        if tag in _BLOCKS:
            self.end_block()
        if tag in self._leave_out:
            self._left_out_depth = max(0, self._left_out_depth - 1)
        elif tag in _HEADINGS:
            self._level = None

    def handle_data(self, data: str) -> None:
        if not self._left_out_depth:
            self._pieces.append(data)

    def end_block(self) -> None:
        text, self._pieces = " ".join("".join(self._pieces).split()), []
        if text and self._level:
            above = {level: title for level, title in self._headings.items() if level < self._level}
            self._headings = above | {self._level: text}
        elif text:
            self.blocks.append((text, " > ".join(self._headings.values()) or None))
