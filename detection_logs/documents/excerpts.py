"""A document cut into stretches of its exact text, for a reader who must quote it."""

from itertools import accumulate
from typing import NamedTuple

from detection_logs.documents.article import Article
from detection_logs.documents.outline import PASSAGE_LENGTH, outline

MAX_LENGTH = 4 * PASSAGE_LENGTH


class Excerpt(NamedTuple):
    document: str
    start: int
    title: str
    under: str
    """The headings above it, and the header of a table that it starts within."""
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def captioned(self) -> str:
        return f"{self.title}\n{self.under}\n{self.text}"


def split_excerpts(article: Article) -> list[Excerpt]:
    """Joined, they are the content. Only a line of over `MAX_LENGTH` is cut within."""
    content, cuts, start = article.content, {0: ""}, 0
    offsets = [0, *accumulate(len(line) + 1 for line in content.split("\n"))]
    for block in outline(content):
        offset = offsets[block.line - 1]
        # A heading is the better place, so it is taken sooner.
        reach = PASSAGE_LENGTH // 3 if block.is_heading else PASSAGE_LENGTH - len(block.text)
        if offset - start > max(reach, PASSAGE_LENGTH // 9):
            above = (*block.headings, *block.parents, " | ".join(block.header))
            cuts[start := offset] = " › ".join(filter(None, above))
    ends = [*list(cuts)[1:], len(content)]
    return [
        Excerpt(article.id, at, article.title, under, content[at : min(at + MAX_LENGTH, end)])
        for (start, under), end in zip(cuts.items(), ends, strict=True)
        for at in range(start, end, MAX_LENGTH)
    ]
