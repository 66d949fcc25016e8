"""An article into statements, each with the context that says what it is about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from detection_logs.documents.article import Article
from detection_logs.documents.outline import Block, outline, plain
from grounding.text.sentences import split_sentences

MAX_STATEMENT_LENGTH = 1_000
MAX_LABEL_WORDS = 6
MAX_LABEL_CELLS = 4
EMPTY_HEADER = re.compile(r"(value|amount|details?|description|item|feature|notes?)s?", re.I)
MARK = re.compile(r"^(?:(?:Q|A|Question|Answer)[:.] |\d\d?(?:\.\d\d?)+\.? (?=[A-Z][a-z ]))")
"""Who speaks in a FAQ, or the number of a clause."""
ITEM_LABEL = re.compile(r"[^:]{1,60}(?=: )|.{1,60}(?= [—–-] )")
POINTS_BACK = re.compile(r"(?:it|this|that|these|they|otherwise|after that|then)\b", re.I)


@dataclass(frozen=True)
class Statement:
    """A title, a heading, a sentence or a table's cell."""

    document: str
    quote: str
    """Exactly as the document has it; for a cell, the whole row."""
    line: int
    """Counted in the content from 1; the title is line 0."""
    text: str
    """Without markup; for a cell, with the labels of its row and column."""
    title: str
    headings: tuple[str, ...] = ()
    lead_in: str = ""
    """The question that it answers, or the line that introduces its list."""
    is_heading: bool = False
    listed: bool = False
    """Whether it is in a list or a table."""
    passage: int = 0
    """The line where its paragraph, list or table starts."""

    @property
    def place(self) -> tuple[str, int, str]:
        return self.document, self.line, self.quote

    @property
    def context(self) -> tuple[str, ...]:
        parts = (self.title, *self.headings, self.lead_in)
        return tuple(dict.fromkeys(part for part in parts if part and part != self.text))


def read_statements(article: Article) -> list[Statement]:
    title = plain(article.title)
    found = [Statement(article.id, article.title, 0, title, title, is_heading=True)]
    caption = introduction = ""
    for block in outline(article.content):
        if block.is_code:
            continue
        headings = tuple(heading for heading in (*block.headings, caption) if heading)
        base = Statement(article.id, block.text, block.line, plain(block.text), title, headings)
        base = replace(base, passage=block.passage, listed=block.listed or bool(block.cells))
        if block.is_heading:
            caption = introduction = ""
            if base.text != title:
                found.append(replace(base, headings=block.headings, is_heading=True))
        elif block.cells:
            found += _cells(block, replace(base, lead_in=introduction))
        elif block.listed:
            lead_in = block.parents[-1] if block.parents else introduction
            found += _sentences(block, replace(base, lead_in=lead_in))
        else:
            for statement in _sentences(block, base):
                # Plain text and PDFs mark no headings: a short line that stands alone is one.
                if _is_caption(statement, block):
                    caption = statement.text.rstrip(":")
                    found.append(replace(statement, headings=block.headings, is_heading=True))
                else:
                    headings = (*block.headings, caption) if caption else block.headings
                    found.append(replace(statement, headings=headings))
            introduction = found[-1].text if found[-1].text.endswith(":") else ""
    return [statement for statement in found if 0 < len(statement.text) <= MAX_STATEMENT_LENGTH]


def _is_caption(statement: Statement, block: Block) -> bool:
    text = statement.text
    if text.endswith("?"):
        return True
    if len(text.split()) > MAX_LABEL_WORDS or re.search(r"[.!,;]$|: ", text):
        return False
    if text.endswith(":"):
        return statement.quote != block.text and block.text.startswith(statement.quote)
    return statement.quote.startswith("**") or not re.search(r"[$£€%]|\d:\d", text)


def _sentences(block: Block, base: Statement) -> Iterator[Statement]:
    line, position, lead_in, previous = block.line, 0, base.lead_in, ""
    has_label = block.listed or block.text.startswith("**")
    for sentence in split_sentences(block.text):
        line += block.text.count("\n", position, sentence.start)
        position = sentence.start
        text = MARK.sub("", plain(sentence.text))
        context = previous if previous and POINTS_BACK.match(text) else lead_in
        yield replace(base, quote=sentence.text, line=line, text=text, lead_in=context)
        previous = text
        if text.endswith(("?", ":")):
            lead_in = text
        elif has_label and not sentence.start and (label := ITEM_LABEL.match(text)):
            lead_in = label[0]  # "Gift card: it comes by email. The minimum is $10."


def _cells(block: Block, base: Statement) -> Iterator[Statement]:
    """Each cell under its column's header and its row's labels: the leading cells of words."""
    labels = list(block.cells[:1])
    for header, cell in zip(block.header[1:], block.cells[1:], strict=False):
        column = "" if EMPTY_HEADER.fullmatch(header) else header
        if cell:
            label = ", ".join(part for part in (*labels, column) if part)
            yield replace(base, text=f"{label}: {cell}")
        if _is_label(cell) and len(labels) < MAX_LABEL_CELLS:
            labels.append(cell)


def _is_label(cell: str) -> bool:
    is_value = re.search(r"\d|^(?:yes|no|none|free|n/a|not |included|unlimited|[—–-]$)", cell, re.I)
    return len(cell.split()) <= MAX_LABEL_WORDS and not is_value
