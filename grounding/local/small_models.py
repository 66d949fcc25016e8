"""Two questions that words cannot settle, which the shipped `local` puts to pretrained models."""

import logging
from dataclasses import dataclass
from typing import Self

from grounding.local.passages import content_words
from grounding.local.signals import Reading
from grounding.models.embeddings import Embedder, ModelUnavailable, load_embedder
from grounding.models.nli import Nli, load_nli

logger = logging.getLogger(__name__)

UNRELATED = 0.42
"""The cosine under which a phrase is no other name for a word of the source."""
NEAR_COPY = 0.34
"""The share of a sentence's words that may come from outside its closest passage."""
SURELY_CONTRADICTED = 0.98


@dataclass(frozen=True)
class SmallModels:
    embedder: Embedder | None = None
    nli: Nli | None = None

    @classmethod
    def load(cls) -> Self:
        """Those that can be had."""
        embedder = nli = None
        try:
            embedder = load_embedder()
            nli = load_nli()
        except ModelUnavailable as error:
            logger.warning("%s", error)
        return cls(embedder, nli)

    @property
    def suffix(self) -> str:
        return "" if self.nli else "-no-nli" if self.embedder else "-words"

    @property
    def missing(self) -> list[str]:
        if not self.embedder:
            return ["embeddings, and so also without NLI."]
        return [] if self.nli else ["NLI. Install the `models` extra to add it."]

    def slipped_in(self, reading: Reading) -> bool:
        """Whether one item of an otherwise true list is like nothing in the closest passage."""
        if not (self.embedder and reading.signals["added_attribute"]):
            return False
        item, *known = self.embedder.embed(
            [" ".join(reading.novel), *content_words(reading.passage)]
        )
        return all(item @ word < UNRELATED for word in known)

    def contradicted(self, reading: Reading) -> bool:
        """Asked only of a near copy, since NLI is slow and calls unrelated texts contradictions."""
        signals = reading.signals
        if not self.nli or signals["tentative"] or signals["apart_from_passage"] > NEAR_COPY:
            return False
        # Figures and fields have checks of their own, which know what a value belongs to.
        if signals["from_record"] or not (reading.novel or signals["turned_negation"]):
            return False
        [inference] = self.nli.score([(reading.passage, reading.claim)])
        return inference.contradiction >= SURELY_CONTRADICTED
