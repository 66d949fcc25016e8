"""Audits what is stored: each agent's documents, with the shared ones and its prompt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.conf import settings
from django.db.models import Q

from backoffice.jobs.kinds import JobError, Progress
from detection_logs.detectors.llm import job_client
from detection_logs.documents.article import Article
from detection_logs.documents.models import Version, versions_in_force
from detection_logs.models import Agent
from grounding.llm import Client, NotConfigured
from grounding.models.embeddings import ModelUnavailable
from knowledge.audit.engine import AuditReport, audit
from knowledge.audit.memory import Memory
from knowledge.life_cycle import Found, close_missing, record
from knowledge.models import LIVE, Finding
from knowledge.traffic import Traffic, read_traffic


@dataclass
class Auditor:
    nli: bool
    llm: Client | None
    no_llm: str = ""

    @classmethod
    def with_models(cls, *, nli: bool = True, llm: bool = True) -> "Auditor":
        try:
            return cls(nli and settings.AUDIT_WITH_NLI, job_client() if llm else None)
        except NotConfigured as error:
            return cls(nli and settings.AUDIT_WITH_NLI, None, f"The LLM was not asked. {error}")

    def run(
        self, articles: Sequence[Article], traffic: Traffic, progress: Callable[[str], None]
    ) -> AuditReport:
        try:
            report = audit(
                articles,
                prompt=traffic.prompt,
                # With no documents, every question would be a gap.
                questions=[q for q in traffic.questions if articles or q.call is None],
                hallucinations=traffic.hallucinations,
                memory=Memory(settings.HOME / "audit.sqlite3"),
                nli=self.nli,
                llm=self.llm,
                progress=progress,
            )
        except ModelUnavailable as error:
            raise JobError(str(error)) from error
        report.left_out += filter(None, [self.no_llm])
        return report


def audit_stored(auditor: Auditor, progress: Progress) -> dict[str, object]:
    agents: list[Agent | None] = [*Agent.objects.all()] or [None]
    found: dict[object, Found] = {}
    left_out: dict[str, None] = {}
    incomplete = False
    for done, agent in enumerate(agents):
        in_force = versions_in_force(agent.pk if agent else None)
        rows = Version.objects.select_related("document").defer("passages")
        versions = list(rows.in_bulk(in_force).values())
        traffic = read_traffic(agent) if agent else Traffic()
        report = auditor.run(
            [version.article for version in versions],
            traffic,
            lambda step, done=done: progress(done, len(agents), step),  # type: ignore[misc]
        )
        left_out |= dict.fromkeys(report.left_out)
        incomplete |= report.incomplete
        documents = {version.document.key: version.document_id for version in versions}
        shared = {v.document.key for v in versions if v.document.agent_id is None}
        for finding in report.findings:
            is_shared = finding.quotes and {quote.document for quote in finding.quotes} <= shared
            owner = agent.pk if agent and not is_shared else None
            key = owner, finding.fingerprint, finding.questions
            found.setdefault(key, Found(finding, owner, documents)).turns.update(finding.turns)

    seen = [record(each).pk for each in found.values()]
    # A model that failed may be all that kept a contradiction from being found again.
    fixed = close_missing(seen, ~Q(kind="contradiction") if incomplete else Q())
    live = Finding.objects.filter(state__in=LIVE).count()
    return {"findings": live, "fixed": fixed, "left_out": list(left_out)}
