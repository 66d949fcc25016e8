"""Reads stored turns in the form in which they can be played again."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from random import Random
from typing import Any

from django.db.models import Q, QuerySet

from detection_logs.detectors.contexts import contexts_of
from detection_logs.detectors.detect import judgeable_turns
from detection_logs.models import FLAGGED, Call, Turn
from grounding import schema
from instructions.groups.mistakes import Mistake
from instructions.replays.answers import claims_of
from instructions.replays.moments import Moment
from instructions.replays.tools import Toolbox, constant_results, inferred_definitions

CLEAN_POOL = 2_000
CALLS_READ_FOR_TOOLS, MAX_TOOL_TURNS = 500, 5_000


class Recordings:
    """Of one agent."""

    def __init__(self, agent_id: int) -> None:
        self._calls = Call.objects.filter(agent=agent_id, erased_at=None)
        self._turns = judgeable_turns().filter(agent=agent_id, day__isnull=False)

    def of_mistakes(self, mistakes: Sequence[Mistake]) -> list[Moment]:
        """In order, less those that are erased or in no transcript."""
        by_turn = {mistake.turn_id: mistake for mistake in mistakes}
        return self._moments(list(by_turn), by_turn)

    def clean(self, count: int) -> list[Moment]:
        """Random recent turns that claim something and that nobody faulted, spread over calls."""
        clean = Q(final_label__hallucination=False) | (~Q(state__in=FLAGGED) & Q(final_label=None))
        newest = self._turns.filter(clean).order_by("-day", "-pk")
        pool = list(newest.values_list("pk", "call", "index", "text")[:CLEAN_POOL])
        Random(0).shuffle(pool)
        by_call: dict[int, list[int]] = defaultdict(list)
        for pk, call_id, index, text in pool:
            if len(by_call) < count and index and claims_of(text):
                by_call[call_id].append(pk)
        ranked = sorted((rank, pk) for each in by_call.values() for rank, pk in enumerate(each))
        return self._moments([pk for _, pk in ranked[:count]], {})

    @cached_property
    def definitions(self) -> list[dict[str, Any]]:
        """For a call that came without any: the latest that were sent, or else inferred ones."""
        sent = self._calls.exclude(toolset=None).order_by("-started_at").first()
        if sent and sent.toolset:
            return sent.toolset.definitions
        return inferred_definitions(turn for _, turn in self._recent_tool_turns)

    @cached_property
    def _recent_tool_turns(self) -> list[tuple[int, schema.Turn]]:
        latest = self._calls.order_by("-started_at").values_list("pk", flat=True)
        turns = Turn.objects.filter(call__in=list(latest[:CALLS_READ_FOR_TOOLS]))
        return _tool_turns(turns.order_by("-pk"), MAX_TOOL_TURNS)

    @cached_property
    def _constants(self) -> list[schema.Turn]:
        return constant_results(self._recent_tool_turns)

    def _moments(self, turn_ids: list[int], mistakes: dict[int, Mistake]) -> list[Moment]:
        found = self._turns.in_bulk(turn_ids)
        turns = [found[pk] for pk in turn_ids if pk in found and found[pk].text.strip()]
        calls = self._calls.prefetch_related("prompt", "toolset").in_bulk(
            {turn.call_id for turn in turns}
        )
        own = defaultdict(list)
        for call_id, result in _tool_turns(Turn.objects.filter(call__in=list(calls))):
            own[call_id].append(result)
        moments = []
        for turn, context in zip(turns, contexts_of(turns), strict=True):
            call, mistake = calls[turn.call_id], mistakes.get(turn.pk)
            moment = Moment(
                turn.pk,
                context,
                turn.text,
                mistake=(mistake.span or mistake.sentence or turn.text) if mistake else "",
                is_marked=bool(mistake and mistake.span),
                template=call.prompt.text if call.prompt and call.own_prompt else "",
                tools=self._toolbox(call, turn.index, own[call.pk]),
            )
            moments.append(moment)
        return moments

    def _toolbox(self, call: Call, index: int, own: list[schema.Turn]) -> Toolbox:
        definitions = call.toolset.definitions if call.toolset else self.definitions
        nearest = sorted(own, key=lambda turn: abs((turn.index or 0) - index))
        return Toolbox(definitions or inferred_definitions(own), [*nearest, *self._constants])


def _tool_turns(turns: QuerySet[Turn], limit: int | None = None) -> list[tuple[int, schema.Turn]]:
    rows = turns.filter(role=schema.Role.TOOL).values("call", "index", "name", "arguments", "text")
    found: list[dict[str, Any]] = [{**row, "role": schema.Role.TOOL} for row in rows[:limit]]
    return [(row.pop("call"), schema.Turn.model_construct(**row)) for row in found]
