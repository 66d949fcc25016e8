"""The demo's patterns, and the hotel's shuttle card as its owner left it on the day before v8."""

from datetime import timedelta

from django.utils import timezone

from backoffice.jobs.runner import run_now
from detection_logs.models import Prompt
from instructions import decisions, patterns, proposals
from instructions.material import examples_of
from instructions.models import Pattern, Rewrite
from instructions.recordings import Recordings
from instructions.rewrites.causes import Reader
from misspoke.demo import hotel
from misspoke.demo.story import BY, DAYS

OWNER = "simulated-prompt-owner"


def build_patterns() -> None:
    """No model plays the agents here, so no rewrite is replayed."""
    run_now("suggest", by=BY, llm=False)
    # The detector's false alarms on the agents' greetings recur too.
    patterns.dismiss(Pattern.objects.filter(confirmed=0), OWNER)
    shuttles = Pattern.objects.filter(members__turn__text__contains="shuttle").distinct()
    pattern = max(shuttles, key=lambda each: each.count)
    old = Prompt.objects.get(agent=pattern.agent, version="v7")
    examples = examples_of(pattern, Recordings(pattern.agent_id))
    proposals.read_plainly(pattern, old, Reader(old.text, None), examples)
    decisions.accept(decisions.edit(pattern, old, hotel.MENDED, OWNER), OWNER, "v8")
    then = timezone.now() - timedelta(days=DAYS - hotel.MENDED_ON_DAY + 1)
    Pattern.objects.filter(pk=pattern.pk).update(found_at=then)
    Rewrite.objects.filter(pattern=pattern).update(created_at=then, decided_at=then)
