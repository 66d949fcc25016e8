"""Text into sentences, with their places."""

import re
from dataclasses import dataclass

import sentencex

from grounding.fields import storable

# A line break ends a sentence, so that list items and table rows stand alone. The exception is
# wrapped prose: a line that stops without punctuation before one that starts in lower case.
BREAK = re.compile(r"(?<=[.!?:\r\n])\n|\n(?![ \t]{0,8}[a-z])")
LIST_NUMBER = re.compile(r"[ \t#*]{0,12}\d{1,3}\.(?= )")


@dataclass(frozen=True)
class Sentence:
    """`text` is `source[start:end]`, counted in code points, with no space at either end."""

    text: str
    start: int
    end: int


def split_sentences(text: str) -> list[Sentence]:
    sentences = []
    offset = 0
    for block in BREAK.split(storable(text)):
        for piece in sentencex.get_sentence_boundaries("en", _as_prose(block)):
            start, end = offset + piece["start_index"], offset + piece["end_index"]
            padded = text[start:end]
            if stripped := padded.strip():
                start += len(padded) - len(padded.lstrip())
                sentences.append(Sentence(stripped, start, start + len(stripped)))
        offset += len(block) + 1
    return sentences


def _as_prose(block: str) -> str:
    """The block at the same length, without the marks that only look like a sentence's end."""
    if number := LIST_NUMBER.match(block):
        block = "x" * number.end() + block[number.end() :]
    return block.replace("\n", " ")
