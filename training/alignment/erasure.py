"""An aligned judge forgets the examples of a call that is erased, or masked further."""

from collections.abc import Collection
from typing import Any

from detection_logs.models import Call
from grounding.judge.examples import FILE, read_examples, write_examples
from grounding.trained.card import LLM
from training.models import Run
from training.trainers.plan import Workplace


def forget_examples(call_ids: Collection[int], **_: Any) -> None:
    runs = list(Run.objects.filter(plan__method=LLM))
    keys = set(Call.objects.filter(pk__in=call_ids).values_list("key", flat=True)) if runs else ()
    for run in runs:
        for folder in (Workplace(run.workplace).result, run.folder):
            if (folder / FILE).exists():
                examples = read_examples(folder)
                if len(kept := [e for e in examples if e.call not in keys]) < len(examples):
                    write_examples(folder, kept)
