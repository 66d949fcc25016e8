"""Agents, detectors, prompts and toolsets, found by name and created on first sight."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from hashlib import sha256
from typing import Any

from detection_logs import sql
from detection_logs.models import Agent, Call, DefaultDetector, Detector, Prompt, Toolset
from detection_logs.spellings import agent_ids
from detection_logs.write_path.normal_form import tools_text
from detection_logs.write_path.validation import Item
from grounding import schema
from grounding.loading import is_ours


def version_of(call: schema.Call) -> str:
    if call.prompt_version or not call.prompt:
        return call.prompt_version
    return f"sha256:{sha256(call.prompt.encode()).hexdigest()[:16]}"


class Names:
    """Rows are created in one order of tables and names, so that writers cannot deadlock."""

    def __init__(self, items: Sequence[Item]) -> None:
        calls = [item for item in items if isinstance(item, schema.Call)]
        detectors = {item.detector for item in items if isinstance(item, schema.LoneVerdict)}
        detectors |= {v.detector for call in calls for turn in call.turns for v in turn.verdicts}
        detectors |= {call.checked_by for call in calls if call.checked_by}
        self.agents = agent_ids(dict.fromkeys(call.agent for call in calls))
        self.detectors = _ids(Detector, detectors)
        self._hits_only: dict[int, int | None] = {}
        prompted = [call for call in calls if version_of(call)]
        self._prompts = self._find_prompts(prompted) if prompted else {}
        self._toolsets = _toolsets(calls)

    def toolset(self, call: schema.Call) -> int | None:
        return self._toolsets.get(id(call.tools))

    def prompt(self, call: schema.Call) -> Prompt | None:
        return self._prompts.get((self.agents[call.agent], version_of(call)))

    def live_detector(self, call: Call, judges: Collection[int]) -> int | None:
        """Of those that judged one of the call's turns, shadows aside."""
        if call.checked_by_id:
            return call.checked_by_id
        if hits_only := self._logs_only_hits(call.agent_id or 0):
            judges = {*judges, hits_only}
        if len(judges) < 2:
            return min(judges, default=None)
        assert call.agent_id
        assert call.started_at
        earlier = [each for each in self._defaults[call.agent_id] if each.since <= call.started_at]
        if earlier and earlier[-1].detector_id in judges:
            return earlier[-1].detector_id
        names = self._detector_names
        return hits_only or min(judges, key=lambda pk: (is_ours(names[pk]), names[pk]))

    def _logs_only_hits(self, agent_id: int) -> int | None:
        if agent_id not in self._hits_only:
            [agent] = sql.select(Agent, id=[agent_id])
            self._hits_only[agent_id] = agent.logs_only_hits_id
        return self._hits_only[agent_id]

    @cached_property
    def _defaults(self) -> dict[int, list[DefaultDetector]]:
        by_agent = defaultdict(list)
        for entry in DefaultDetector.objects.all():
            by_agent[entry.agent_id].append(entry)
        return by_agent

    @cached_property
    def _detector_names(self) -> dict[int, str]:
        return dict(Detector.objects.values_list("pk", "name"))

    def _find_prompts(self, calls: list[schema.Call]) -> dict[tuple[int, str], Prompt]:
        sent: dict[tuple[int, str], Prompt] = {}
        for call in calls:
            agent_id, version = key = self.agents[call.agent], version_of(call)
            if key not in sent or not sent[key].text:
                named = bool(call.prompt_version)
                sent[key] = Prompt(
                    agent_id=agent_id, version=version, named=named, text=call.prompt
                )
        query = Prompt.objects.filter(
            agent__in={agent for agent, _ in sent}, version__in={version for _, version in sent}
        )
        found = {(prompt.agent_id, prompt.version): prompt for prompt in query}
        lacking = [
            key
            for key in sorted(sent)
            if key not in found or (sent[key].text and not found[key].text)
        ]
        for agent_id, version in lacking:
            Prompt.objects.bulk_create([sent[agent_id, version]], ignore_conflicts=True)
            blank = Prompt.objects.filter(agent_id=agent_id, version=version, text="")
            blank.update(text=sent[agent_id, version].text)
        return {(p.agent_id, p.version): p for p in query.all()} if lacking else found


def _toolsets(calls: Sequence[schema.Call]) -> dict[int, int]:
    """By the `id` of the list, which calls with equal definitions mostly share."""
    lists = {id(call.tools): call.tools for call in calls if call.tools}
    texts = {key: tools_text(tools) for key, tools in lists.items()}
    digests = {key: sha256(text.encode()).hexdigest()[:32] for key, text in texts.items()}
    found = {
        row.digest: row.pk for row in sql.select(Toolset, digest=set(digests.values())) if row.text
    }
    if missing := {digests[key]: text for key, text in texts.items() if digests[key] not in found}:
        rows = [Toolset(digest=digest, text=text) for digest, text in sorted(missing.items())]
        Toolset.objects.bulk_create(
            rows, update_conflicts=True, update_fields=["text"], unique_fields=["digest"]
        )
        found |= {row.digest: row.pk for row in rows}
    return {key: found[digest] for key, digest in digests.items()}


def _ids(model: Any, names: set[str]) -> dict[str, int]:
    found = {row.name: row.pk for row in sql.select(model, name=names)}
    if missing := names - found.keys():
        model.objects.bulk_create([model(name=n) for n in sorted(missing)], ignore_conflicts=True)
        found |= {row.name: row.pk for row in sql.select(model, name=missing)}
    return found
