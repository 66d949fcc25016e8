"""Markdown into blocks that know the headings, list items and table header above them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

PASSAGE_LENGTH = 900

# Indented text is far more often prose than code in a knowledge base.
MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "inline"])
LINK = re.compile(r"!?\[([^\[\]]{0,300})\]\([^()\s]{0,2000}\)")


@dataclass(frozen=True)
class Block:
    """A heading, a paragraph, a list item or a table row. `text` is quoted exactly."""

    text: str
    line: int
    headings: tuple[str, ...]
    """The headings above it, outermost first."""
    parents: tuple[str, ...] = ()
    """The list items that it is nested in."""
    listed: bool = False
    is_heading: bool = False
    is_code: bool = False
    header: tuple[str, ...] = ()
    cells: tuple[str, ...] = ()
    passage: int = 0
    """The line where its paragraph, list or table starts."""


def plain(markdown: str) -> str:
    """The words of a line of Markdown, without emphasis, links' addresses or odd spaces."""
    text = re.sub(r"\*+|(?<!\w)__|__(?!\w)|\\(?=\W)", "", LINK.sub(r"\1", markdown))
    return " ".join(text.replace("\u2011", "-").replace("’", "'").split())


def outline(content: str) -> list[Block]:
    lines = content.split("\n")
    levels: dict[str, str] = {}
    blocks: list[Block] = []
    for node in SyntaxTreeNode(MARKDOWN.parse(content)).children:
        if node.type == "heading":
            levels = {tag: text for tag, text in levels.items() if tag < node.tag}
            text = node.children[0].content
            blocks.append(Block(text, _line(node), tuple(levels.values()), is_heading=True))
            levels[node.tag] = plain(text)
        else:
            inner = _blocks(node, lines, tuple(levels.values()), ())
            blocks += [replace(block, passage=_line(node)) for block in inner]
    return blocks


def _blocks(
    node: SyntaxTreeNode, lines: list[str], headings: tuple[str, ...], parents: tuple[str, ...]
) -> Iterator[Block]:
    if node.type == "table":
        header, *rows = [row for part in node.children for row in part.children]
        names, label = _cells(header), ""
        for row in rows:
            text, (first, *rest) = lines[_line(row) - 1].strip(), _cells(row)
            label = first or label  # Markdown and CSV cannot merge cells, so people leave a blank.
            yield Block(text, _line(row), headings, parents, header=names, cells=(label, *rest))
    elif node.type == "paragraph" and node.map and node.parent:
        source = "\n".join(lines[slice(*node.map)])
        start = max(source.find(node.children[0].content.partition("\n")[0]), 0)
        listed = node.parent.type == "list_item"
        yield Block(source[start:].rstrip(), _line(node), headings, parents, listed)
    elif node.type == "fence" and node.map:
        source = "\n".join(lines[_line(node) : _line(node) + node.content.count("\n")])
        yield Block(source, _line(node) + 1, headings, parents, is_code=True)
    else:
        for child in node.children:
            yield from _blocks(child, lines, headings, parents)
            if node.type == "list_item" and child is node.children[0] and child.type == "paragraph":
                parents = (*parents, plain(child.children[0].content))


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 1


def _cells(row: SyntaxTreeNode) -> tuple[str, ...]:
    return tuple(plain(cell.children[0].content) for cell in row.children)


def split_passages(title: str, content: str) -> list[tuple[str, str]]:
    """Pieces that can be read alone, each after a caption of the title and its headings."""
    passages = []
    body = (block for block in outline(content) if not block.is_heading)
    for headings, blocks in groupby(body, key=lambda block: block.headings):
        caption = " › ".join(dict.fromkeys(part for part in (title, *headings) if part))
        lines = [line for block in blocks for line in _readable(block)]
        passages += [(caption, text.strip()) for text in _packed(lines)]
    return passages


def _readable(block: Block) -> list[str]:
    if block.cells:
        pairs = zip(block.header, block.cells, strict=False)
        text = "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)
    else:
        text = plain(block.text)
    # Cut at a sentence's end where there is one, else at a space, else anywhere.
    reach = f".{{1,{PASSAGE_LENGTH}}}"
    return re.findall(rf"{reach}$|{reach}[.!?] |{reach} |{reach}", text)


def _packed(lines: list[str]) -> Iterator[str]:
    text = ""
    for line in lines:
        if text and len(text) + len(line) > PASSAGE_LENGTH:
            yield text
            text = ""
        text += f"{line.strip()}\n"
    if text:
        yield text
