"""Audits what is stored: each agent's documents, with the shared ones and its prompt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.conf import settings
from django.db.models import Q

from backoffice.jobs.kinds import JobError, Progress
from detection_logs.detectors.llm import job_client
from detection_logs.documents.article import Article
from detection_logs.documents.models import Version, versions_in_force
from detection_logs.models import Agent
from grounding.llm import Client, NotConfigured
from grounding.models.embeddings import ModelUnavailable
from knowledge.audit import findings
from knowledge.audit.contradictions import merge
from knowledge.audit.engine import AuditReport, Traffic, audit
from knowledge.audit.memory import Memory
from knowledge.life_cycle import record
from knowledge.models import LIVE, Finding
from knowledge.traffic import read_traffic


@dataclass
class Auditor:
    llm: Client | None
    no_llm: str = ""

    @classmethod
    def configured(cls, *, llm: bool) -> "Auditor":
        try:
            return cls(job_client() if llm else None)
        except NotConfigured as error:
            return cls(None, f"Only near-certain conflicts were looked for. {error}")

    def run(
        self,
        articles: Sequence[Article],
        traffic: Traffic,
        progress: Progress,
        earlier: Sequence[findings.Finding] = (),
    ) -> AuditReport:
        # With no documents, every question would be a gap.
        traffic.questions = [q for q in traffic.questions if articles or q.call is None]
        memory = Memory(settings.HOME / "audit.sqlite3")
        try:
            report = audit(
                articles, traffic, memory=memory, llm=self.llm, earlier=earlier, progress=progress
            )
        except ModelUnavailable as error:
            raise JobError(str(error)) from error
        report.left_out += filter(None, [self.no_llm])
        return report


def audit_stored(auditor: Auditor, progress: Progress) -> dict[str, object]:
    shared = _in_force(None)
    in_shared: list[findings.Finding] = []
    left_out: dict[str, None] = {}
    unread, fixed = set(), 0
    agents: list[Agent | None] = [*Agent.objects.all()] or [None]
    for agent in agents:
        versions = _in_force(agent)
        traffic = read_traffic(agent) if agent else Traffic()
        earlier = Finding.objects.filter(Q(agent=agent) | Q(agent=None), by_llm=True)
        standing = [row.found for row in earlier.filter(state__in=[*LIVE, "dismissed"])]
        report = auditor.run(
            [each.article for each in versions.values()], traffic, progress, standing
        )
        left_out |= dict.fromkeys(report.left_out)
        unread.update(report.unread)
        common = {key for key, each in versions.items() if each.document.agent_id is None}
        parts = [_by_owner(finding, common) for finding in report.findings]
        in_shared += [part for _, part in parts if part]
        if agent:
            fixed += record([own for own, _ in parts if own], agent.pk, versions, traffic.prompt)
    fixed += record(_once(in_shared), None, shared)
    live = Finding.objects.filter(state__in=LIVE).count()
    return {"findings": live, "fixed": fixed, "left_out": [*left_out], "unread": sorted(unread)}


def _in_force(agent: Agent | None) -> dict[str, Version]:
    rows = Version.objects.select_related("document").defer("passages")
    versions = rows.in_bulk(versions_in_force(agent.pk if agent else None)).values()
    return {version.document.key: version for version in versions}


def _by_owner(
    finding: findings.Finding, shared: set[str]
) -> tuple[findings.Finding | None, findings.Finding | None]:
    """The agent's part and the shared part. Only a list of malformed lines can have both."""
    own = tuple(quote for quote in finding.quotes if quote.document not in shared)
    others = tuple(quote for quote in finding.quotes if quote.document in shared)
    if own and others and finding.kind == findings.FindingKind.MALFORMED:
        return replace(finding, quotes=own), replace(finding, quotes=others)
    return (finding, None) if own or not others else (None, finding)


def _once(found: Sequence[findings.Finding]) -> list[findings.Finding]:
    """Each agent's audit finds the faults of the shared documents again."""
    lists: dict[str, findings.Finding] = {}
    for each in found:
        if each.kind == findings.FindingKind.MALFORMED:
            quotes = (*lists.get(each.explanation, each).quotes, *each.quotes)
            lists[each.explanation] = replace(each, quotes=tuple(dict.fromkeys(quotes)))
    conflicts = [each for each in found if each.kind == findings.FindingKind.CONTRADICTION]
    return [*merge(sorted(conflicts, key=lambda each: -each.level.rank)), *lists.values()]
