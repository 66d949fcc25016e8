"""HTML into Markdown, whether it is a whole page or stands inside other text."""

import html
import re
from typing import Any

from bs4 import BeautifulSoup, Tag
from markdown_it import MarkdownIt
from markdownify import MarkdownConverter

from detection_logs.documents import tables

FURNITURE = ["head", "title", "nav", "noscript", "script", "style", "svg", "template"]
STRUCK_OUT = ["del", "s", "strike"]
HEADINGS = [f"h{level}" for level in range(1, 7)]
INLINE = "a|b|i|u|em|strong|span|font|mark|small|big|sub|ins|img|abbr"
BLOCK = "p|div|br|hr|ul|ol|li|dl|h[1-6]|table|tr|td|th|blockquote|section|article|details|summary"
# Only the names of real elements: <amount> is a placeholder, which the audit should see.
TAG = re.compile(
    rf"</?(?:({INLINE})|{BLOCK}|sup|del|s|html|head|body)(?:\s[^<>=]*+=[^<>]*+|\s*+/?)>", re.I
)
# One tag that is never closed may be meant as text.
SURELY_HTML = re.compile(rf"</(?:{INLINE}|{BLOCK}|sup|del|s)>|<br\b|^\s*<(?:{BLOCK})\b", re.I)
ENTITY = re.compile(r"&(?:#\d{1,7}|#x[\da-f]{1,6}|[a-z]\w{1,20});", re.I)
MARKDOWN_LINE = re.compile(r"^(?:#{1,6} |[-*] |\|.*\||```)", re.MULTILINE)
CODE_SPAN = re.compile(r"(`[^`\n]*`)")
STRUCK = re.compile(r"<(del|s)>[^<]*+</\1>", re.I)
BLOCKS = MarkdownIt("commonmark").disable(["code", "inline"])


def from_html(markup: str) -> tuple[str, str]:
    """The title, if it has one, and the content."""
    soup = BeautifulSoup(markup, "lxml")
    title = soup.title.get_text() if soup.title else ""
    for element in soup([*FURNITURE, *STRUCK_OUT]):
        element.extract()
    for mark in soup("sup"):  # Or a footnote would make $401 of $40.
        if (text := mark.get_text().strip()).isdigit():
            mark.string = f" [{text}]"
    converter = _Converter(
        heading_style="atx",
        bullets="-",
        strip=["a", "img", "b", "strong", "i", "em"],
        escape_asterisks=False,
        escape_underscores=False,
    )
    return title, converter.convert_soup(soup).replace("\xa0", " ")


def without_html(text: str) -> str:
    """Markdown, from Markdown or HTML or a mix. Text with no HTML in it is returned as it is."""
    if text.lstrip().startswith("&lt;") and TAG.search(html.unescape(text[:2000])):
        text = html.unescape(text)  # Some exports escape it once more.
    if not (SURELY_HTML.search(text) or ENTITY.search(text)):
        return text
    is_page = text.lstrip().startswith("<") and text.rstrip().endswith(">") and TAG.search(text)
    if is_page and (not MARKDOWN_LINE.search(text) or "<html" in text[:2000].lower()):
        return from_html(text)[1]
    lines, parts, done = text.split("\n"), [], 0
    for kind, start, end in _special_blocks(text):
        block = "\n".join(lines[start:end])
        parts += [_without_tags("\n".join(lines[done:start]))] * (start > done)
        parts.append(f"\n{from_html(block)[1]}\n" if kind == "html_block" else block)
        done = end
    return "\n".join([*parts, _without_tags("\n".join(lines[done:]))])


def _special_blocks(text: str) -> list[tuple[str, int, int]]:
    """The lines of code and of HTML. A blank line inside a table does not end it."""
    found: list[tuple[str, int, int]] = []
    last = ""
    for token in BLOCKS.parse(text):
        if not token.map:
            continue
        start, end = token.map
        is_html = token.type == "html_block" and not token.level and TAG.search(token.content)
        if is_html and last == "html_block":
            start = found.pop()[1]
        if is_html or token.type == "fence":
            found.append((token.type, start, end))
        last = token.type if is_html else ""
    return found


def _without_tags(text: str) -> str:
    lines = []
    for line in text.split("\n"):
        gap = " " if line.lstrip().startswith("|") else "\n\n"
        parts = CODE_SPAN.split(line)
        parts[::2] = (_plain(part, gap) for part in parts[::2])
        lines.append("".join(parts))
    return "\n".join(lines)


def _plain(text: str, gap: str) -> str:
    text = re.sub(r"<sup>([^<]*+)</sup>", r" [\1]", STRUCK.sub("", text))
    text = TAG.sub(lambda tag: "" if tag[1] else gap, text)
    return ENTITY.sub(lambda entity: html.unescape(entity[0]).replace("\xa0", " "), text)


class _Converter(MarkdownConverter):
    def process_tag(self, node: Tag, parent_tags: Any = None) -> str:
        if node.name != "table":
            return super().process_tag(node, parent_tags)  # type: ignore[misc]
        rows = _own(node, "tr")
        cells = [_own(row, "td", "th") for row in rows]
        if _is_layout(node, cells):
            for part in [*node(["thead", "tbody", "tfoot"], recursive=False), *rows, node]:
                part.name = "div"
            for cell in (cell for row in cells for cell in row):
                cell.name = "div"
            return self.process_tag(node, parent_tags)
        caption = node.caption.get_text(" ", strip=True) if node.caption else ""
        has_header = _has_header(cells)
        table = tables.as_markdown(self._grid(cells), has_header=has_header)
        return f"\n\n{caption}\n\n{table}\n\n"

    def convert_dt(self, el: Tag, text: str, parent_tags: Any) -> str:
        return f"\n\n{text.strip().rstrip(':')}{'' if text.strip().endswith('?') else ':'} "

    def convert_dd(self, el: Tag, text: str, parent_tags: Any) -> str:
        return f"{text.strip()}\n\n"

    def _grid(self, cells: list[list[Tag]]) -> tables.Rows:
        grid: list[dict[int, str]] = [{} for _ in cells]
        size = 0
        for top, row in enumerate(cells):
            left = 0
            for cell in row:
                while left in grid[top]:
                    left += 1
                height = _span(cell, "rowspan") or len(cells)
                width = _span(cell, "colspan") or 1
                cell.name = "div"
                text = self.process_tag(cell, {"_inline"}).strip() or _pictured(cell)
                for covered in grid[top : top + height]:
                    covered.update(dict.fromkeys(range(left, left + width), text))
                    if (size := size + width) > tables.MAX_CELLS:
                        raise ValueError(tables.TOO_LARGE)
                left += width
        return [[row.get(at, "") for at in range(max(row, default=-1) + 1)] for row in grid]


def _own(parent: Tag, *names: str) -> list[Tag]:
    """Its rows or cells, and not those of a table inside it."""
    found = []
    for child in parent.find_all(True, recursive=False):
        if child.name in names:
            found.append(child)
        elif child.name != "table":
            found += _own(child, *names)
    return found


def _is_layout(table: Tag, cells: list[list[Tag]]) -> bool:
    """Older pages and e-mails use a table to place their sections."""
    if table.get("role") == "presentation" or table.table:
        return True
    return max(map(len, cells), default=0) < 2 or (len(cells) < 2 and bool(table(HEADINGS)))


def _has_header(cells: list[list[Tag]]) -> bool | None:
    names = [cell.name for cell in next((row for row in cells if len(row) > 1), [])]
    return True if names[1:] and set(names[1:]) == {"th"} else False if "th" in names else None


def _span(cell: Tag, name: str) -> int:
    found = re.match(r"\s*(\d{1,4})", str(cell.get(name, "1")))
    return int(found[1]) if found else 1


def _pictured(cell: Tag) -> str:
    """A tick is often an image."""
    return " ".join(str(image.get("alt", "")) for image in cell("img"))
