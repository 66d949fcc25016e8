"""Follows what a conversation is asking for, and gathers each speaker's numbers into dictations.

A call may arrive in pieces, and the earlier ones are by then stored masked. So no decision rests
on digits that have been masked: a row of `*` counts as a secret just given, and what follows it is
judged as it would have been in the clear.
"""

import re
from dataclasses import dataclass, field

from grounding.personal import cues
from grounding.personal.cards import ISSUED
from grounding.personal.cues import Cue, Topic
from grounding.personal.dictation import SHORTEST_SECRET, Dictation, Part
from grounding.personal.numbers import Number, Sentence, content_words, sentences, stands_free

AGENT, CALLER, WRITTEN = "agent", "caller", ""
SOMEONE = "someone"
"""A speaker who may be asking or answering."""

# A question lapses after this many words without an answer. A turn counts as some words.
PATIENCE, WORDS_A_TURN = 70, 8
MAX_WORDS_AFTER_NAME = 5
MAX_DETAIL_DIGITS = 10
NEAR = 80
"""Characters."""
SHORTEST_MASK = 4
"""Fewer `*` may be a bullet or bold type."""

IN_PASSING = re.compile(r"\b(?:for|on|of|with|to|para|pour) (?:\w+ ){0,2}$")
LINK = re.compile(
    r"(?:'s| (?:is|are|was|were|of|on|es|son|est|ist|é|è)\b| \w+[snrt][tdh],)?[^\w,]*"
)
NEXT_IN_LIST = re.compile(r"\W*(?:(?:and|or|y|et|und) )?")
NAMED_AFTER = re.compile(r" (?:is|was|es|est|ist) (?:my |the |mi |el |mon |le |meine? )?")
YOURS = re.compile(r"\byour (\w+)")


@dataclass
class _Reading:
    """Where the reader is in one text."""

    place: int
    folded: str
    speaker: str
    words_since_cue: int = 0
    has_asked: bool = False
    """For a secret, by name. Whatever else the same text asks for, that may be the answer."""
    # Of the sentence:
    named: list[Cue] = field(default_factory=list)
    in_list: bool = False
    only_numbers: bool = False


class Talk:
    def __init__(
        self, dictations: list[Dictation], asked: Cue | None = None, *, is_key: bool = False
    ) -> None:
        """It adds to `dictations`. `is_key` says that `asked` is the JSON key of what is read."""
        self._key = asked if is_key and asked and asked.firm and not asked.is_secret else None
        self._dictations, self._asked = dictations, asked
        self._answered = False
        self._waited = self._turn = 0
        self._open: dict[str, Dictation] = {}

    @property
    def is_alert(self) -> bool:
        """Whether the next text must be read, however harmless it looks."""
        waiting = (each.may_grow and each.is_recent(self._turn) for each in self._open.values())
        return self._wants_by_name or self._is_giving or any(waiting)

    @property
    def _wants_secret(self) -> bool:
        return bool(self._asked and self._asked.is_secret)

    @property
    def _wants_by_name(self) -> bool:
        return bool(self._asked and self._asked.is_secret and self._asked.firm)

    @property
    def _is_giving(self) -> bool:
        return self._wants_secret and self._answered

    def forget(self) -> None:
        self._ask(None)
        self._open.clear()

    def read(self, place: int, folded: str, speaker: str) -> None:
        self._turn += speaker != WRITTEN
        if self._answered and not self._wants_secret:
            self._ask(None)
        self._wait(0 if speaker == WRITTEN else WORDS_A_TURN)
        at = _Reading(place, folded, speaker)
        for sentence in sentences(folded, may_ask=speaker in (AGENT, SOMEONE)):
            self._sentence(at, sentence)

    def _ask(self, cue: Cue | None) -> None:
        if not (cue and self._asked and cue.topic == self._asked.topic):
            self._answered = False
        self._asked, self._waited = cue and Cue(cue.topic, cue.firm), 0

    def _wait(self, words: int) -> None:
        self._waited += words
        if self._waited > PATIENCE:
            self._ask(None)

    def _pass(self, at: _Reading, words: int) -> None:
        self._wait(words)
        at.words_since_cue += words
        if dictation := self._open.get(at.speaker):
            dictation.words_since += words

    def _sentence(self, at: _Reading, sentence: Sentence) -> None:
        items = sentence.items
        starts = [sentence.start, *(item.end for item in items)]
        ends = [*(item.start for item in items), sentence.end]
        gaps = [content_words(at.folded[a:b]) for a, b in zip(starts, ends, strict=True)]
        at.named, at.in_list, at.only_numbers = [], False, not any(gaps)
        gave_secret = False
        for item, following, gap in zip(items, [*items[1:], None], gaps, strict=False):
            self._pass(at, gap)
            if isinstance(item, Number):
                gave_secret |= self._number(at, item, following)
            elif cue := self._meaning(at, item, following):
                self._cue(at, cue)
        self._pass(at, gaps[-1])
        by_name = any(cue.is_secret and cue.firm for cue in at.named)
        at.has_asked |= sentence.asks and by_name
        if sentence.asks and not gave_secret and not at.has_asked:
            self._change_subject(at.folded[sentence.start : sentence.end], at.named)

    def _meaning(self, at: _Reading, cue: Cue, following: Cue | Number | None) -> Cue | None:
        """What the cue comes to here. None if it says nothing new about the numbers to come."""
        before = at.folded[max(0, cue.start - NEAR) : cue.start]
        if before.endswith("</"):
            self._ask(None)  # The end of an XML element.
            return None
        if cue.topic == Topic.NEXT_PART or self._is_the_rest(at, cue):
            return None
        if cue.topic == Topic.BARE_CODE:
            giving = self._is_giving
            cue = cue._replace(topic=Topic.CODE if giving else Topic.ID, firm=giving)
        if not cue.is_secret:
            labels = isinstance(following, Number) and following.start - cue.end <= 1
            is_aside = not (cue.firm or labels) and IN_PASSING.search(before)
            return None if is_aside and any(each.is_secret for each in at.named[-3:]) else cue
        if cue.topic == Topic.CARD and any(c.topic == Topic.LAST_FOUR for c in at.named[-3:]):
            return None
        refuses = cues.REFUSES.search(before.rpartition(". ")[2].rpartition(", ")[2])
        return cue._replace(firm=False) if refuses else cue

    def _is_the_rest(self, at: _Reading, cue: Cue) -> bool:
        """A card's last four are no secret, unless they end the dictation of all the others."""
        if cue.topic not in (Topic.LAST_FOUR, Topic.ENDING):
            return False
        so_far = self._open.get(at.speaker)
        goes_on = so_far and so_far.may_grow and not so_far.words_since
        if so_far and goes_on and so_far.parts[-1].text == at.place:
            return True
        confirms = cue.topic == Topic.ENDING and at.speaker in (AGENT, WRITTEN)
        return (self._is_giving and not confirms) or self._asked == Cue(Topic.SSN, True)

    def _cue(self, at: _Reading, cue: Cue) -> None:
        at.named.append(cue)
        at.in_list = False
        if not cue.is_secret:
            return
        if cue.firm or not self._wants_by_name:
            self._ask(cue)
            at.words_since_cue = 0
        if dictation := self._open.get(at.speaker):
            dictation.words_since += 1

    def _number(self, at: _Reading, number: Number, following: Cue | Number | None) -> bool:
        """Add it to its speaker's dictation. True if it is a secret whatever else is said."""
        if not number.groups and not self._is_mask(at, number):
            return False
        name = _name_of(at, number, following) or self._key
        if name and not name.is_secret and at.named:
            at.named[-1] = at.named[-1]._replace(end=number.end)
        at.in_list = name is not None
        # A caller's number may be the answer wherever it stands, and the agent's may repeat it.
        may_answer = at.speaker in (CALLER, SOMEONE) or (at.speaker == AGENT and self._is_giving)
        reach = 1 if at.speaker == WRITTEN else MAX_WORDS_AFTER_NAME
        is_near = may_answer or at.words_since_cue <= reach
        cue = name or (self._asked and self._asked._replace(firm=self._asked.firm and is_near))
        free = is_near and stands_free(at.folded, number)
        secret = bool(cue and cue.is_secret and self._answers(at, number, cue, free))
        part = Part(
            at.place, number.start, number.end, number.groups, cue, bool(name), free, secret
        )
        self._add(part, at.speaker)
        if not name or name.is_secret:
            self._answered |= secret or not self._wants_secret
        if secret:
            self._waited = at.words_since_cue = 0
        return secret

    def _is_mask(self, at: _Reading, stars: Number) -> bool:
        if stars.end - stars.start < SHORTEST_MASK:
            before, after = (
                at.folded[stars.start - 1 : stars.start],
                at.folded[stars.end : stars.end + 1],
            )
            return self._wants_by_name and not before.strip(' "') and not after.strip(' ".,?!')
        if not self._wants_secret:
            self._ask(Cue(Topic.CARD, False))
        return True

    def _answers(self, at: _Reading, number: Number, cue: Cue, free: bool) -> bool:
        """Whether a number that comes while a secret is wanted is that secret."""
        length = len(number.digits)
        if not length:
            return True
        if not cue.firm:
            reads_back = self._is_giving and self._waited <= WORDS_A_TURN and not at.named
            return reads_back and free and length >= SHORTEST_SECRET
        if length < SHORTEST_SECRET:
            return free and at.only_numbers
        if free or at.speaker in (AGENT, WRITTEN):
            return free
        return length > SHORTEST_SECRET or cue.topic == Topic.CODE

    def _add(self, part: Part, speaker: str) -> None:
        so_far = self._open.get(speaker)
        may_go_on = so_far and not (speaker == WRITTEN and so_far.words_since)
        if not (so_far and may_go_on and so_far.goes_on_with(part, self._turn)):
            so_far = self._open[speaker] = Dictation()
            self._dictations.append(so_far)
        so_far.add(part, self._turn)

    def _change_subject(self, question: str, named: list[Cue]) -> None:
        """A question that neither names a secret nor asks for more of it is about another thing."""
        others = [cue for cue in named if not cue.is_secret]
        goes_on = cues.GOES_ON.search(question) or not content_words(question)
        yours = YOURS.search(question)
        if others and (yours or not goes_on or any(cue.firm for cue in others)):
            self.forget()
            self._ask(min(others, key=lambda cue: cue.topic != Topic.ID))
        elif goes_on or named:
            return
        elif yours and yours[1] not in cues.GLUE:
            self.forget()
            self._ask(Cue(Topic.DETAIL, False))
        elif self._asked and self._asked.is_secret:
            self._asked = self._asked._replace(firm=False)
        else:
            self._ask(None)


def _name_of(at: _Reading, number: Number, following: Cue | Number | None) -> Cue | None:
    """What its own sentence calls it: "order 123", "fares are 4, 5 and 6", "737 is the code"."""
    name = at.named[-1] if at.named else None
    if name and not name.is_secret and number.start - name.end < NEAR:
        between, is_id = at.folded[name.end : number.start], name.topic == Topic.ID
        is_direct = bool((NEXT_IN_LIST if at.in_list else LINK).fullmatch(between))
        reach = MAX_WORDS_AFTER_NAME if is_id else 0
        is_near = name.firm and not at.in_list and content_words(between) <= reach
        firm = name.firm and (is_direct or not is_id)
        if (is_direct or is_near) and (is_id or len(number.digits) <= MAX_DETAIL_DIGITS):
            # "Pay for my order 4012 8888 8888 1881" gives a card, whatever it seems to say.
            start = number.end if firm else max(0, number.start - NEAR)
            pays = cues.PAYING.search(at.folded, start, number.end + NEAR)
            return None if pays and ISSUED.fullmatch(number.digits) else Cue(name.topic, firm)
    if isinstance(following, Cue) and NAMED_AFTER.fullmatch(at.folded, number.end, following.start):
        return Cue(following.topic, following.firm)
    return None
