"""Finds the turn for a verdict or a label whose sender knew only the words."""

from datetime import datetime

from rapidfuzz import fuzz

from detection_logs.models import INFERRED_INDEX, Turn, Verdict
from detection_logs.write_path.draft import Draft
from detection_logs.write_path.turn_index import TurnIndex
from grounding.personal import mask_fragment
from grounding.personal.calls import has_mask
from grounding.schema import Outcome, Role
from grounding.text.spans import plain

# A platform's transcript is its own hearing of the speech, so a verdict's words rarely match it.
CLOSE_VERDICT = 75
CLOSE_QUOTE = 90
NEAR_MS = 90_000
MAX_COMPARED_LENGTH = 5_000
MAX_OFFSET_MS = 2**31 - 1


def turns_quoted(turns: TurnIndex, quote: str) -> list[Turn]:
    """The agent turns that fit the quote best. More than one means that it is ambiguous."""
    spoken = turns.candidates(quote)
    quotes = [
        mask_fragment(quote, shown=turn.text) if has_mask(turn.text) else quote for turn in spoken
    ]
    pairs = list(zip(spoken, quotes, strict=True))
    if whole := [turn for turn, words in pairs if plain(turn.text) == plain(words)]:
        return whole
    scored = [(likeness(words, turn.text), turn) for turn, words in pairs]
    best = max((score for score, _ in scored), default=0)
    return [turn for score, turn in scored if score == best and score >= CLOSE_QUOTE]


def place_by_words(draft: Draft) -> None:
    """Every verdict is placed afresh when turns arrive, so the order of arrival does not matter."""
    transcript = [turn for turn in draft.turns.values() if not turn.inferred]
    if not transcript:
        return
    grew = any(map(draft.is_touched, transcript))
    labelled = {label.turn_index for label in draft.labels}
    left, spoken = set(), TurnIndex(transcript)
    for verdict in sorted(draft.verdicts.values(), key=lambda verdict: verdict.shadow):
        is_open = verdict.turn_index is None or (grew and verdict.turn_index not in labelled)
        if verdict.by_text and is_open:
            left.add(verdict.turn_index)
            turn = _closest(draft, spoken, verdict) or _own_turn(draft, verdict)
            draft.set(verdict, turn_index=turn.index if turn else None)
    for index in left - {verdict.turn_index for verdict in draft.verdicts.values()}:
        if index is not None and index >= INFERRED_INDEX:
            draft.removed.append(draft.turns.pop(index))
    quotable = TurnIndex(draft.turns.values())
    for label in draft.labels:
        if label.turn_index is None:
            found = turns_quoted(quotable, label.quote)
            draft.set(label, turn_index=found[0].index if len(found) == 1 else None)


def _closest(draft: Draft, spoken: TurnIndex, verdict: Verdict) -> Turn | None:
    offset = offset_ms(draft, verdict.said_at)
    # A blocked sentence was never spoken, and the turn that resembles it is its correction.
    needed = 100 if verdict.outcome == Outcome.BLOCKED else CLOSE_VERDICT
    fits = []
    for turn in spoken.candidates(verdict.text, offset):
        apart = 0 if offset is None or turn.offset_ms is None else abs(turn.offset_ms - offset)
        score = likeness(verdict.text, turn.text)
        if score >= (needed if apart <= NEAR_MS else 100):
            fits.append((apart > NEAR_MS, -score, apart, turn.index))
    return draft.turns[min(fits)[-1]] if fits else None


def _own_turn(draft: Draft, verdict: Verdict) -> Turn | None:
    """None if the verdict must wait: the call is full, or a shadow would add to its turns."""
    index = INFERRED_INDEX + verdict.place % INFERRED_INDEX
    if index not in draft.turns and not draft.is_full and not verdict.shadow:
        draft.turns[index] = Turn(
            call_id=draft.call.pk,
            index=index,
            role=Role.AGENT,
            text=verdict.text,
            offset_ms=offset_ms(draft, verdict.said_at),
        )
    return draft.turns.get(index)


def offset_ms(draft: Draft, said_at: datetime | None) -> int | None:
    if said_at is None or draft.call.started_at is None:
        return None
    offset = round((said_at - draft.call.started_at).total_seconds() * 1000)
    return min(max(offset, 0), MAX_OFFSET_MS)


def likeness(words: str, text: str) -> float:
    """100 when the text holds the words, whatever their case and punctuation."""
    words, text = plain(words), plain(text)
    if not words.strip():
        return 0
    if words in text:
        return 100
    compare = fuzz.partial_ratio if len(text) >= len(words) else fuzz.ratio
    words, text = words[:MAX_COMPARED_LENGTH], text[:MAX_COMPARED_LENGTH]
    return min(99, compare(words, text, score_cutoff=CLOSE_VERDICT))
