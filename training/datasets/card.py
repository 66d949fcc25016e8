"""A dataset's card. Its header tells `datasets.load_dataset` which files to open."""

import json
from collections.abc import Iterator
from typing import Any

from training.datasets.recipe import LeftOut, Split

ABOUT = """\
Each example is one sentence that an agent said, with its reviewers' judgement. Rows whose
`reviewed` is false carry a detector's verdict instead. `weight` is how many checked turns the
row's turn stands for, and 0 outside the random sample. Personal data that could be recognised has
been replaced by stand-ins; some may remain."""


def left_out(manifest: dict[str, Any]) -> list[tuple[int, str]]:
    return [(count, LeftOut[name.upper()].value) for name, count in manifest["left_out"].items()]


def warnings(manifest: dict[str, Any]) -> Iterator[str]:
    for split in Split:
        counts = manifest["splits"][split]
        if not counts["examples"]:
            yield f"The {split} split is empty."
        elif counts["hallucinations"] in (0, counts["examples"]):
            yield f"The {split} split has only one class."


def card_of(manifest: dict[str, Any]) -> str:
    splits = manifest["splits"]
    files = [{"split": split, "path": split.file} for split in Split if splits[split]["rows"]]
    filters = {name: value for name, value in manifest["recipe"].items() if name != "instructions"}
    columns = list(splits[Split.TRAIN])
    lines = [
        "---",
        f"configs: {json.dumps([{'config_name': 'default', 'data_files': files}])}",
        "---",
        f"# Hallucination detection, as `{manifest['format']}`\n",
        f"{ABOUT}\n",
        *(f"{warning}\n" for warning in warnings(manifest)),
        f"| split | {' | '.join(columns)} |",
        "|---" * (len(columns) + 1) + "|",
        *(f"| {split} | {' | '.join(map(str, splits[split].values()))} |" for split in Split),
        "\n## Filters\n",
        f"    {json.dumps(filters)}",
        "\n## Left out\n",
        *([f"- {why.capitalize()}: {count}" for count, why in left_out(manifest)] or ["Nothing."]),
        "\n## SHA-256\n",
        *(f"    {file['sha256']}  {name}" for name, file in manifest["files"].items()),
    ]
    return "\n".join(lines) + "\n"
