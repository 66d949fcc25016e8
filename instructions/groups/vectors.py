"""Texts as unit vectors, within a bounded amount of the embedding model's work."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from grounding.models.embeddings import Embedder
from grounding.text.words import FUNCTION_WORDS, stem, words
from instructions.groups.mistakes import Mistake

Vectors = NDArray[np.float32]

MAX_EMBEDDED_CHARACTERS = 120_000
MAX_VOCABULARY = 12_000
DIMENSIONS = 384
WEIGHTS = (0.7, 1.0, 0.6, 1.5)
"""Of the question, the false sentence, the false words and the reviewer's explanation."""
MIN_EXPLANATION, SHORT = 6, 12
"""Content words."""
ALIKE_BY_STEMS, ALIKE_BY_WORDS, ALIKE_BY_BOTH = 0.2, 0.28, 0.36
FIGURE = re.compile(r"\w*\d(?:[\w.,:]*\w)?")


class Space(NamedTuple):
    vectors: Vectors
    length: Vectors
    """How many times each mistake's number of words doubles that of a short one."""
    alike: float
    """The mean cosine from which two groups have one cause. It differs with the encoding."""


def encode(mistakes: Sequence[Mistake], embedder: Embedder | None) -> Space:
    """Each word is embedded once. While it is affordable, each whole text is embedded too."""
    rows: dict[str, int] = {"": 0}
    # Two wrong prices for one thing have one cause, so every figure reads the same.
    places = np.array(
        [
            [rows.setdefault(FIGURE.sub("2", text), len(rows)) for text in fields]
            for fields in ((m.question, m.sentence, m.span, _explanation(m)) for m in mistakes)
        ]
    )
    texts = list(rows)
    sizes = np.array([len(_content_words(text)) for text in texts], np.float32)
    length = np.log2((sizes[places].sum(axis=1) / SHORT).clip(1))
    by_words = _mixed(_by_words(texts, embedder), places)
    if not embedder:
        return Space(by_words, length, ALIKE_BY_STEMS)
    if sum(map(len, texts)) > MAX_EMBEDDED_CHARACTERS:
        return Space(by_words, length, ALIKE_BY_WORDS)
    whole = embedder.embed(texts)
    whole[sizes == 0] = 0  # A bare figure tells no cause.
    return Space(normalize(np.hstack([by_words, _mixed(whole, places)])), length, ALIKE_BY_BOTH)


def _explanation(mistake: Mistake) -> str:
    """A note stands in for unmarked false words, unless it is only "wrong" or "see above"."""
    explains = not mistake.span and len(_content_words(mistake.note)) >= MIN_EXPLANATION
    return mistake.note if explains else ""


def _mixed(table: Vectors, places: NDArray[np.intp]) -> Vectors:
    vectors = np.zeros((len(places), table.shape[1]), np.float32)
    for weight, column in zip(WEIGHTS, places.T, strict=True):
        vectors += weight * table[column]
    return normalize(vectors, copy=False)


def _content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in FUNCTION_WORDS and word.isalpha()]


def _by_words(texts: list[str], embedder: Embedder | None) -> Vectors:
    """The TF-IDF mean of word vectors. With no model they are random, so only equal stems match."""
    if not any(map(_content_words, texts)):
        return np.zeros((len(texts), DIMENSIONS), np.float32)
    counter = TfidfVectorizer(
        analyzer=_content_words, max_features=MAX_VOCABULARY, binary=True, dtype=np.float32
    )
    weights = counter.fit_transform(texts)
    vocabulary = list(counter.get_feature_names_out())
    if embedder:
        table = embedder.embed(vocabulary)
        # Lone words all lean one way, whatever they mean. A few words are a poor guide to it.
        table -= table.sum(axis=0) / (len(table) + 10)
    else:
        stems, rows = np.unique([stem(word) for word in vocabulary], return_inverse=True)
        table = np.random.default_rng(0).standard_normal((len(stems), DIMENSIONS), np.float32)[rows]
    return normalize(weights @ normalize(table), copy=False)
