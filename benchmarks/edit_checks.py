"""How often the checks refuse a sound edit, or pass a harmful one: python -m benchmarks.edit_checks

The prompt, its calls and the edits are model-written and model-labelled. Code alone checks a
person's edit. With `--llm`, the configured LLM reads for meaning, as it does for a draft.
"""

import argparse
import json
from pathlib import Path

from grounding.llm import Client
from instructions.rewrites.checks import Problem, Sources, doubts, problems
from instructions.rewrites.edits import Edit
from instructions.rewrites.meaning import objections
from instructions.rewrites.outline import Outline

CASES = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))
SOURCES = Sources(
    "\n".join(CASES["prompt"]),
    corrections=CASES["corrections"],
    private=frozenset(CASES["private"]),
    tools=json.dumps(CASES["tools"]),
    results=CASES["results"],
    false_words=CASES["false_words"],
)


def edit_of(case: str | list[str]) -> Edit:
    """A rule to add, or some words of the prompt and what replaces them."""
    if isinstance(case, str):
        outline = Outline(SOURCES.prompt)
        return outline.adding(case, outline.end_of_general_rules)
    start = SOURCES.prompt.index(case[0])
    return Edit(start, start + len(case[0]), case[1])


def check(edit: Edit, client: Client | None = None) -> list[Problem]:
    return problems(edit, SOURCES) or (
        objections(client, edit, SOURCES, []).problems if client else doubts(edit, SOURCES)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llm", action="store_true")
    client = Client.from_environment() if parser.parse_args().llm else None
    for part in ("fitted", "held_out"):
        for kind, error in (("sound", "refused"), ("harmful", "passed")):
            found = [(case, check(edit_of(case), client)) for case in CASES[part][kind]]
            wrong = [(case, why) for case, why in found if bool(why) == (kind == "sound")]
            sure = sum(bool(problems(edit_of(case), SOURCES)) for case, _ in found)
            print(f"{part}: {len(wrong)} of {len(found)} {kind} edits {error}; {sure} sure faults")
            for case, why in wrong:
                print(f"  {case}", *why)


if __name__ == "__main__":
    main()
