"""The whole audit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec

from detection_logs.documents.article import Article
from grounding.llm import Client
from grounding.models.embeddings import ModelUnavailable
from knowledge.audit.articles import Library
from knowledge.audit.comparison import Comparison
from knowledge.audit.contradictions import find_contradictions
from knowledge.audit.findings import Finding, FindingKind, Question
from knowledge.audit.gaps import find_gaps
from knowledge.audit.malformed import find_malformed
from knowledge.audit.memory import Memory
from knowledge.audit.opinions import ask_llm, ask_nli
from knowledge.audit.pairs import find_pairs
from knowledge.audit.touches import Hallucination, with_turns

PROMPT_ID = "(prompt)"
MAX_NLI_CHARACTERS = 100_000
"""Up to this size NLI is shown every kind of sentence. Beyond it, that takes many minutes."""


@dataclass
class AuditReport:
    findings: list[Finding] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """Each check that was not made, and why."""
    incomplete: bool = False
    """Whether a model that should have answered failed, so that findings may be missing."""


def audit(
    articles: Sequence[Article],
    *,
    prompt: str = "",
    questions: Sequence[Question] = (),
    hallucinations: Sequence[Hallucination] = (),
    memory: Memory | None = None,
    nli: bool = True,
    llm: Client | None = None,
    progress: Callable[[str], None] = lambda step: None,
) -> AuditReport:
    """Raises `ModelUnavailable` if the embedding model can't be loaded."""
    memory, report = memory or Memory(), AuditReport()
    articles = sorted(articles, key=lambda article: article.id)  # Ties fall the same way each time.
    if prompt.strip():
        articles = [
            *articles,
            Article.model_construct(id=PROMPT_ID, title="Prompt", content=prompt),
        ]
    if not articles and not questions:
        return report
    if nli and not (find_spec("torch") and find_spec("transformers")):
        report.left_out.append("NLI was not asked: it needs the `models` extra.")
        nli = False

    progress(f"Reading {len(articles):,} documents")
    is_small = sum(len(article.content) for article in articles) <= MAX_NLI_CHARACTERS
    if nli and not (is_small or llm):
        report.left_out.append(
            f"Past {MAX_NLI_CHARACTERS:,} characters of documents, NLI judges only statements "
            "that allow, forbid or require."
        )
    library = Library(articles, memory, wording=(nli and is_small) or bool(llm))
    report.findings += find_malformed(library.statements, templates={PROMPT_ID})

    progress(f"Comparing {len(library.claims):,} claims")
    comparison = Comparison(library.claims, memory)
    pairs = find_pairs(comparison)
    if nli:
        progress("Asking NLI")
        try:
            pairs = ask_nli(pairs, memory)
        except ModelUnavailable as error:
            report.left_out.append(str(error))
            report.incomplete = True
    if llm:
        progress("Asking the LLM")
        pairs, errors = ask_llm(pairs, llm)
        if errors:
            report.left_out.append(f"The LLM left {len(errors)} pairs unjudged: {errors[0]}")
            report.incomplete = True
    found = sorted((pair for pair in pairs if pair.is_finding), key=lambda pair: -pair.margin)
    report.findings += find_contradictions(found, comparison)

    if questions:
        progress(f"Looking for the answers to {len(questions):,} questions")
        report.findings += find_gaps(questions, articles, library.subjects, memory)
    touched = with_turns(report.findings, hallucinations, library.subjects)
    report.findings = sorted(touched, key=_importance)
    return report


def _importance(finding: Finding) -> tuple[int, ...]:
    kind = list(FindingKind).index(finding.kind)
    return -len(finding.turns), -finding.level.rank, kind, -len(finding.questions)
