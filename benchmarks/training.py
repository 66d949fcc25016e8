"""Closes the loop on BEGIN through the product's own commands.

    python -m benchmarks.training DATA [--language-model] [--model NAME] [--reviewed N] ...

Wizard of Wikipedia's rows are cut in two by the caller's message. One part is the reviewed past,
and the other a later day that every detector judges in shadow. BEGIN's labels play the reviewers.
"""

import argparse
import json
import random
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zlib import crc32

import numpy as np
from sklearn.metrics import roc_auc_score, roc_curve

from benchmarks import public_calls
from benchmarks.detector_sets import Example
from benchmarks.detectors import judged, overlap
from benchmarks.installation import Installation
from grounding import load_detector
from grounding.cases import cases_of, context_before
from grounding.schema import Call
from training.trainers.plan import SMALL_CROSS_ENCODER

PAST, LATER = "2026-01-01", "2026-02-01"
LIMITS = ["--missed-limit", "0.03", "--false-alarm-limit", "0.03"]
"""Most of BEGIN's turns are false, so the limits are wider than for production."""
SMALL_LM = "HuggingFaceTB/SmolLM2-135M-Instruct"
BRIEF = "Is the sentence false or unsupported? Answer in JSON."
RESAMPLES = 300

Scores = np.ndarray
"""A row for each turn: its severity, and whether it is flagged."""


class Product:
    def __init__(self, home: Path) -> None:
        self.misspoke, self.home = Installation(home), home

    def __call__(self, *arguments: object) -> str:
        output = self.misspoke.run(*arguments, check=arguments[0] != "promote")
        print("$", *arguments, f"({self.misspoke.cost})", flush=True)
        return output

    def json(self, *arguments: object) -> Any:
        return json.loads(self(*arguments, "--json"))

    def ingest(self, calls: list[Call], agent: str, day: str, *, labelled: bool = True) -> None:
        sent = [call.model_dump(mode="json", exclude_defaults=True) for call in calls]
        for call in sent:
            call |= {"id": f"{agent} {call['id']}", "agent": agent, "started_at": day}
            if not labelled:
                del call["turns"][-1]["labels"]
        self.misspoke.ingest(sent)

    def export(self, form: str, agent: str, *more: object) -> int:
        result = self.json("export", "--format", form, "--agent", agent, "--until", PAST, *more)
        print(f"  train: {result['splits']['train']}, left out: {result['left_out']}")
        return result["dataset"]

    def scores(self, calls: list[Call]) -> dict[str, Scores]:
        dumped = map(json.loads, self("dump").split("\n")[:-1])
        verdicts = {call["id"]: call["turns"][-1].get("verdicts", []) for call in dumped}
        found: dict[str, Scores] = {}
        for row, call in enumerate(calls):
            for verdict in verdicts[f"begin {call.id}"]:
                scores = found.setdefault(verdict["detector"], np.zeros((len(calls), 2)))
                scores[row] = np.maximum(
                    scores[row], [verdict["severity"], verdict["hallucination"]]
                )
        return found


def example_of(call: Call) -> Example:
    turn = call.turns[-1]
    cases = cases_of(context_before(call, len(call.turns) - 1), turn.text)
    return Example(cases, bool(turn.labels[0].hallucination), call.id, [])


def shuffled(calls: list[Call]) -> list[Call]:
    copies = [call.model_copy(deep=True) for call in calls]
    for copy, other in zip(copies, random.Random(0).sample(calls, len(calls)), strict=True):
        copy.turns[-1].labels = other.turns[-1].labels
    return copies


def report(title: str, calls: list[Call], scores: dict[str, Scores], cut: float) -> None:
    """Each detector, and its gain over the first, with a bootstrap over whole conversations."""
    examples = list(map(example_of, calls))
    false = np.array([example.false for example in examples])
    scores = scores | {"word overlap": np.array([(s := overlap(e), s >= cut) for e in examples])}
    names = [c.metadata.get("conversation") or c.metadata.get("document") for c in calls]
    names = [name or call.turns[0].text for name, call in zip(names, calls, strict=True)]
    groups = [np.flatnonzero(np.array(names) == name) for name in sorted(set(names))]
    chance = random.Random(0)
    draws = [np.concatenate(chance.choices(groups, k=len(groups))) for _ in range(RESAMPLES)]
    draws = [np.arange(len(calls)), *(rows for rows in draws if len(set(false[rows])) == 2)]
    figures = {
        name: np.array([[roc_auc_score(false[r], each[r, c]) for c in (0, 1)] for r in draws])
        for name, each in scores.items()
    }
    print(f"\n{title}: {len(calls)} turns. AUC, balanced accuracy; then the gain in each")
    for name, each in figures.items():
        gains = each - next(iter(figures.values()))
        ranges = zip(gains[0], *np.percentile(gains[1:], [2.5, 97.5], axis=0), strict=True)
        shown = " | ".join("{:+.3f} ({:+.3f} to {:+.3f})".format(*gain) for gain in ranges)
        print(f"| {name} | {each[0, 0]:.3f} | {each[0, 1]:.3f} | {shown} |", flush=True)


def cross_encoders(run: Product, past: list[Call], options: Any) -> dict[str, Any]:
    run.ingest(shuffled(past[: len(past) // 2]), "shuffled", PAST)
    train = ["train", "--model", options.model or SMALL_CROSS_ENCODER, "--dataset"]
    dataset = run.export("raw", "begin")
    return {
        "untrained": run.json(*train, dataset, "--epochs", 0),
        "trained": run.json(*train, dataset),
        "shuffled labels": run.json(*train, run.export("raw", "shuffled")),
    }


def language_models(run: Product, past: list[Call], options: Any) -> dict[str, Any]:
    (wording := run.home / "instructions.txt").write_text(BRIEF, encoding="utf-8")
    sft, grpo = (run.export(form, "begin", "--instructions", wording) for form in ("sft", "grpo"))
    train = ["train", "--method", "sft", "--model", options.model or SMALL_LM, "--dataset", sft]
    made = {
        "untrained": run.json(*train, "--epochs", 0),
        "SFT": run.json(*train, "--batch-size", 2, "--learning-rate", 1e-3),
    }
    train = ["train", "--method", "grpo", "--model", made["SFT"]["folder"], "--dataset", grpo]
    return made | {"SFT, then GRPO": run.json(*train, "--steps", options.grpo_steps)}


def close_the_loop(run: Product, options: Any) -> None:
    files = [f"wow/begin_{part}_wow.tsv" for part in ("dev", "test")]
    calls = [call for file in files for call in public_calls.begin(options.data, file)]
    random.Random(0).shuffle(calls)
    sides = [[c for c in calls if crc32(c.turns[0].text.encode()) % 2 == n] for n in (0, 1)]
    past, known = sides[0][: options.reviewed], {call.turns[1].text for call in sides[0]}
    later = [call for call in sides[1] if call.turns[1].text not in known][: options.held_out]
    run.ingest(past, "begin", PAST)
    run.ingest(later, "begin", LATER, labelled=False)
    run("detect", "--detector", "facts")
    made = (language_models if options.language_model else cross_encoders)(run, past, options)
    for each in made.values():
        run("detect", "--detector", each["folder"], "--shadow", "--since", LATER)

    fitting = list(map(example_of, past))
    alarms, hits, cuts = roc_curve([e.false for e in fitting], list(map(overlap, fitting)))
    cut, stored = cuts[np.argmax(hits - alarms)], run.scores(later)
    report("BEGIN", later, {name: stored[each["detector"]] for name, each in made.items()}, cut)
    run.ingest(later, "begin", LATER)
    names = [each["detector"] for each in made.values()]
    for challenger in reversed(names[1:]):
        for incumbent in [*(name for name in names if name != challenger), "facts@2"]:
            print(run("compare", challenger, "--against", incumbent, "--agent", "begin", *LIMITS))
        print(run("promote", challenger, "--agent", "begin"))

    others = {"MTRAG": public_calls.mtrag, "SummEdits": public_calls.summedits}
    for title, read in others.items() if options.others else ():
        calls = random.Random(0).sample(read(options.data), options.others)
        examples = list(map(example_of, calls))
        folders = {name: made[name]["folder"] for name in list(made)[:2]}
        scores = {name: judged(load_detector(each), examples) for name, each in folders.items()}
        report(title, calls, scores, cut)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--language-model", action="store_true", help="SFT and then GRPO.")
    parser.add_argument("--model")
    parser.add_argument("--reviewed", type=int, default=1500)
    parser.add_argument("--held-out", type=int, default=600)
    parser.add_argument("--others", type=int, default=100, help="Turns of MTRAG and SummEdits.")
    parser.add_argument("--grpo-steps", type=int, default=10)
    parser.add_argument("--keep", type=Path, help="A new folder in which to keep the results.")
    options = parser.parse_args()
    with TemporaryDirectory() as home:
        (options.keep or Path(home)).mkdir(exist_ok=True)
        close_the_loop(Product(options.keep or Path(home)), options)


if __name__ == "__main__":
    main()
