"""Takes a verdict or a label that knows only the platform's id to the agent who said its words."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from detection_logs.call_parts import part_key, part_that_judges, whole_key
from detection_logs.models import Turn
from detection_logs.write_path.draft import Draft, lock_drafts
from detection_logs.write_path.turn_index import TurnIndex
from detection_logs.write_path.turn_matching import CLOSE_VERDICT, likeness, offset_ms
from detection_logs.write_path.validation import Item
from grounding import schema
from grounding.schema import Role


def lock_relatives(items: Sequence[Item], locked: Mapping[str, Draft]) -> dict[str, Draft]:
    """The parts of these calls, and the wholes of these parts. Nearly always there are none."""
    calls = [item for item in items if isinstance(item, schema.Call)]
    keys = {whole_key(call.id) for call in calls}
    for call in calls:
        keys |= _parts(call.id, call.turns)
    for key, draft in locked.items():
        keys |= _parts(key, draft.turns.values())
    return lock_drafts(missing, None) if (missing := keys - locked.keys()) else {}


def _parts(key: str, turns: Iterable[Turn | schema.Turn]) -> set[str]:
    numbers = {part_that_judges(turn) for turn in turns if turn.name}
    return {part_key(key, n) for n in numbers if n and key == whole_key(key)}


class Transfer:
    """Who said what in one whole call."""

    def __init__(self, whole: Draft) -> None:
        self.whole = whole
        spoken = [turn for turn in whole.turns.values() if not turn.inferred]
        self.parts = {t.index: number for t in spoken if (number := part_that_judges(t))}
        self.speech = TurnIndex(
            Turn(index=turn.index, role=Role.AGENT, text=turn.text, offset_ms=turn.offset_ms)
            for turn in spoken
            if turn.role == Role.AGENT or turn.index in self.parts
        )

    @classmethod
    def of(cls, draft: Draft) -> "Transfer | None":
        is_split = not draft.call.sent_as and _parts(draft.call.key, draft.turns.values())
        return cls(draft) if is_split else None

    def key_for(self, words: str, said_at: datetime | None = None) -> str:
        """Words that nobody spoke, such as a blocked sentence, go to whoever spoke at that time."""
        offset, fits = offset_ms(self.whole, said_at), []
        for turn in self.speech.candidates(words, offset):
            score = likeness(words, turn.text)
            apart = 0 if offset is None or turn.offset_ms is None else abs(turn.offset_ms - offset)
            fits.append((-score if score >= CLOSE_VERDICT else 0, apart, turn.index))
        return part_key(self.whole.call.key, self.parts.get(min(fits)[-1], 1) if fits else 1)

    def hand_over(self, drafts: Mapping[str, Draft]) -> None:
        """What came before the transcript did."""
        whole = self.whole
        for place, verdict in list(whole.verdicts.items()):
            if verdict.turn_index is None:
                part = drafts.get(self.key_for(verdict.text, verdict.said_at), whole)
                if place not in part.verdicts:
                    part.verdicts[place] = whole.verdicts.pop(place)
                    part.set(verdict, call_id=part.call.pk)
        for label in [label for label in whole.labels if label.turn_index is None]:
            if (part := drafts.get(self.key_for(label.quote), whole)) is not whole:
                whole.labels = [other for other in whole.labels if other is not label]
                part.labels.append(label)
                part.set(label, call_id=part.call.pk)
