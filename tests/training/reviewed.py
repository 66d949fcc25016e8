"""Reviewed calls that are unlike each other, and the commands run on them."""

import json
import random
from io import StringIO

from django.core.management import call_command

from tests.cast import asked, call, label, said, verdict

WORDS = [f"{a}{b}{c}" for a in "bdklmprst" for b in ("an", "el", "ir", "ol") for c in "aeiouy"]
SPLITS = ("train", "validation", "test")


def chatter(seed, count=12):
    return " ".join(random.Random(seed).choices(WORDS, k=count))


def copay_call(key, *opinions, answer="Your copay is $0.", question=None, **fields):
    tool = {"role": "tool", "name": "plan", "text": '{"copay": 40}'}
    return call(key, asked(question or chatter(key)), tool, said(answer, *opinions), **fields)


def reviewed_calls(count, prefix="c", **fields):
    """One in four is false, and the detector is wrong on one in five."""
    calls = []
    for n in range(count):
        false = n % 4 == 0
        details = {"span": "$0", "type": "context_contradiction", "claim": "numerical"}
        calls.append(
            copay_call(
                f"{prefix}{n}",
                verdict(false != (n % 5 == 0), chunk=0),
                label(false, **(details if false else {})),
                answer=f"Your copay is ${0 if false else 40}.",
                **fields,
            )
        )
    return calls


def run(*arguments):
    out = StringIO()
    call_command(*map(str, arguments), "--json", stdout=out, stderr=StringIO())
    return json.loads(out.getvalue())


def exported(folder, form="raw", *more):
    """Every row, with its split."""
    run("export", "--format", form, "--out", folder, *more)
    return [
        json.loads(line) | {"split": split}
        for split in SPLITS
        for line in (folder / f"{split}.jsonl").read_text().splitlines()
    ]


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())
