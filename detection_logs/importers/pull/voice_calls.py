"""Fetches and stores one page of a voice platform's calls."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from django.db.models import Exists, OuterRef
from pydantic import ValidationError

from detection_logs.call_parts import whole_key
from detection_logs.documents.article import Article
from detection_logs.documents.versions import store_articles
from detection_logs.importers.failed_payloads import keep
from detection_logs.importers.models import Connection, PlatformAgent
from detection_logs.importers.platforms import PLATFORMS
from detection_logs.importers.platforms.base import filled
from detection_logs.importers.pull.account import Unavailable
from detection_logs.importers.pull.connector import Connector, Page
from detection_logs.importers.stored_calls import agree_with_stored
from detection_logs.importers.transcript import Raw
from detection_logs.importers.webhooks import calls_of
from detection_logs.models import Agent, Call, Turn
from detection_logs.spellings import agent_called, agent_spellings
from detection_logs.write_path import Refused, WriteReport, write_raw
from grounding.fields import storable

REQUESTS_AT_ONCE = 4


@dataclass
class Fetched:
    id: str
    payload: Raw | None = None
    calls: list[Raw] = field(default_factory=list)
    is_unfinished: bool = False
    refused: Refused | None = None
    unavailable: Unavailable | None = None


class VoiceCalls:
    def __init__(self, connection: Connection, connector: Connector) -> None:
        self.connection, self.connector = connection, connector
        self.platform = PLATFORMS[connection.vendor]
        self.agents: dict[str, Agent] = {}

    def store(self, page: Page) -> tuple[WriteReport, list[Fetched]]:
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as threads:
            fetched = list(threads.map(self._fetch, page.calls, page.calls.values()))
        sent = [(call, each) for each in fetched for call in each.calls]
        calls = [call for call, _ in sent]
        for platform_id in dict.fromkeys(call["agent"] for call in calls):
            if platform_id not in self.agents:
                self.agents[platform_id] = self._agent(platform_id)
        agree_with_stored(calls)
        news = _without_what_is_stored(calls)
        report = write_raw(list(news.values()), sender=self.connection)
        for at, *problem in report.errors:
            sent[list(news)[at]][1].refused = Refused(*problem)
        for each in fetched:
            if each.refused:
                keep(self.platform, json.dumps(each.payload).encode(), "", str(each.refused))
        return report, fetched

    def store_documents(self, platform_id: str) -> None:
        for article, since in self.connector.sources(platform_id):
            with suppress(ValidationError):  # Too long for one article. Its passages still come.
                articles = [Article.model_validate(article)]
                store_articles(articles, self.agents[platform_id], by=self.connection, since=since)

    def _fetch(self, id: str, payload: Raw | None) -> Fetched:
        fetched = Fetched(id)
        try:
            fetched.payload = payload = payload or self.connector.call(id)
            if isinstance(payload, dict) and not self.connector.is_over(payload):
                fetched.is_unfinished = True
            elif payload is not None:
                calls = calls_of(self.platform, payload)
                fetched.calls = [self._with_context(payload, call) for call in calls]
        except Refused as refused:
            fetched.refused = refused
        except Unavailable as unavailable:
            fetched.unavailable = unavailable
        return fetched

    def _with_context(self, payload: Raw, call: Raw) -> Raw:
        """What the call itself says comes first."""
        context = filled(**self.connector.context(payload, call))
        variables = context.get("variables", {}) | call.get("variables", {})
        return context | call | {"variables": variables}

    def _agent(self, platform_id: str) -> Agent:
        known = PlatformAgent.objects.filter(platform_id=platform_id)
        if not known.update(connection=self.connection):
            agent = Agent.objects.filter(name=platform_id).first() or self._new_agent(platform_id)
            row = PlatformAgent(platform_id=platform_id, agent=agent, connection=self.connection)
            PlatformAgent.objects.bulk_create([row], ignore_conflicts=True)
        return known.select_related("agent").get().agent

    def _new_agent(self, platform_id: str) -> Agent:
        name = storable(str(self.connector.agent_name(platform_id))).strip()[:150] or platform_id
        if PlatformAgent.objects.filter(agent__name=agent_spellings().of(name)).exists():
            name = f"{name[:150]} ({platform_id[-8:]})"  # A namesake, such as a copy for tests.
        return agent_called(name)


def _without_what_is_stored(calls: list[Raw]) -> dict[int, Raw]:
    """By position. A call that came another way keeps all it has, and gains what it lacks."""
    spoken = Exists(Turn.objects.filter(call=OuterRef("pk")))
    found = Call.objects.filter(spoken, key__in=[call["id"] for call in calls])
    stored = {call.key: call for call in found.select_related("prompt")}
    news = {}
    for at, call in enumerate(calls):
        if old := stored.get(call["id"]):
            same_version = old.prompt and old.prompt.version == call.get("prompt_version")
            takes_prompt = not old.prompt or (same_version and not old.prompt_text)
            lacking = ["recording_url", *["tools"] * (not old.toolset_id)]
            lacking += ["prompt", "prompt_version"] * bool(takes_prompt)
            variables = {k: v for k, v in call["variables"].items() if k not in old.variables}
            news[at] = {name: call[name] for name in ("id", "agent", *lacking) if name in call}
            news[at] |= {"started_at": old.started_at, "variables": variables}
        elif whole_key(call["id"]) not in stored:  # Else the whole already counts its turns.
            news[at] = call
    return news
