"""Masks words whose conversation is not at hand: a refused row, a kept payload, a note."""

import re

from grounding.personal.cues import Cue, Topic
from grounding.personal.digits import joined, runs
from grounding.personal.json_text import is_json
from grounding.personal.masks import RECORD, Passage, Patterns, mask, mask_passages
from grounding.personal.requests import AGENT, CALLER, SOMEONE

MASKS = re.compile(r'"\*+"|\*+')


def mask_fragment(
    text: str, patterns: Patterns = (), *, after: str = "", shown: str = "", shortest: int = 1
) -> str:
    """As if a card number had just been asked for. `text` may be JSON of any shape, even broken.

    A number stays if the words or the question that they come `after` say what it is, if it is in
    the clear in `shown`, or if it has fewer than `shortest` digits.
    """

    def unless_harmless(stars: re.Match[str]) -> str:
        number = text[stars.start() : stars.end()]
        is_short = sum(len(joined(run)) for run in runs(number)) < shortest
        return number if is_short or number.strip('"') in shown else stars[0]

    passages = [Passage(after, AGENT), Passage(text, SOMEONE)]
    masked = mask_passages(passages, asked=Cue(Topic.CARD, True))[-1]
    if RECORD.match(text) and not is_json(text):  # A stray quote puts words outside every string.
        masked = mask_passages([Passage(masked, CALLER)])[0]
    if masked != text and (shown or shortest > 1):
        masked = MASKS.sub(unless_harmless, masked)
    return mask(masked, patterns) if patterns else masked
