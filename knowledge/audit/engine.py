"""The whole audit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from detection_logs.documents.article import Article
from grounding.llm import Client
from knowledge.audit.arithmetic import find_wrong_sums
from knowledge.audit.comparison import Comparison
from knowledge.audit.contradictions import find_contradictions, merge
from knowledge.audit.findings import PROMPT_ID, Finding, Question
from knowledge.audit.gaps import find_gaps
from knowledge.audit.groups import group_by_subject
from knowledge.audit.malformed import find_malformed
from knowledge.audit.memory import Memory
from knowledge.audit.mentions import Answer, with_mentions
from knowledge.audit.reader import Reader
from knowledge.audit.statements import read_statements
from knowledge.audit.subjects import Subjects


@dataclass
class Traffic:
    """What an agent brings to the audit, beside its documents."""

    prompt: str = ""
    prompt_call: str = ""
    questions: list[Question] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)


@dataclass
class AuditReport:
    findings: list[Finding] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """Each check that was not made, and why."""
    unread: list[str] = field(default_factory=list)
    """The documents that the LLM should have read, and did not."""


def audit(
    articles: Sequence[Article],
    traffic: Traffic | None = None,
    *,
    memory: Memory | None = None,
    llm: Client | None = None,
    earlier: Sequence[Finding] = (),
    progress: Callable[..., None] = lambda done, total, step: None,
) -> AuditReport:
    """What the LLM found `earlier` stands until its quotes change or the LLM takes it back."""
    traffic, memory, report = traffic or Traffic(), memory or Memory(), AuditReport()
    articles = sorted(articles, key=lambda article: article.id)  # Ties fall the same way each time.
    if traffic.prompt.strip():
        articles += [Article.model_construct(id=PROMPT_ID, title="Prompt", content=traffic.prompt)]
    progress(0, None, step=f"Comparing {len(articles):,} documents.")
    statements = [statement for article in articles for statement in read_statements(article)]
    subjects = Subjects(statements)
    conflicts = find_contradictions(Comparison(statements, subjects, memory))
    quoted = {(statement.document, statement.quote) for statement in statements}
    conflicts += [each for each in earlier if {quote.key for quote in each.quotes} <= quoted]
    if llm:
        reader = Reader(
            llm, group_by_subject(articles, subjects, memory), statements, traffic.prompt_call
        )
        progress(0, None, step=(cost := reader.cost()))
        conflicts = [*reader.confirm(conflicts), *reader.read(partial(progress, step=cost))]
        report.left_out = [f"{what}: {len(x):,}. {x[-1]}" for what, x in reader.left_out.items()]
        report.unread = sorted(reader.unread)
    conflicts = merge(
        sorted([*find_wrong_sums(statements), *conflicts], key=lambda f: -f.level.rank)
    )
    found = [*with_mentions(conflicts, traffic.answers, subjects), *find_malformed(statements)]
    found += find_gaps(traffic.questions, articles, subjects, memory)
    report.findings = sorted(found, key=_harm)
    return report


def _harm(finding: Finding) -> tuple[object, ...]:
    counts = -finding.hallucinations, -len(finding.questions)
    return -finding.told, -finding.level.rank, finding.kind, *counts
