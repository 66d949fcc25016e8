"""Streams examples into a folder: the three splits, the manifest and the card."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import orjson

from training.datasets.card import card_of
from training.datasets.examples import JudgedTurn, examples_of
from training.datasets.formats import rows_of
from training.datasets.recipe import CARD, MANIFEST, LeftOut, Recipe, Split

FORMAT_VERSION = 1


class Entry(NamedTuple):
    """All that stays in memory of an example."""

    call_id: int
    rows: int
    false: bool
    described: bool
    """Its target has a span, a type or a claim."""
    mistake: bool
    reviewed: bool
    shortened: bool
    lot: int


def write_folder(
    folder: Path,
    recipe: Recipe,
    turns: Iterable[tuple[Split, int, JudgedTurn]],
    left_out: Counter[LeftOut],
) -> tuple[dict[str, Any], set[int]]:
    """Returns the manifest, and the ids of the calls that the files hold."""
    entries: dict[Split, list[Entry]] = {split: [] for split in Split}
    with ExitStack() as stack:
        files = {split: stack.enter_context((folder / split.file).open("wb")) for split in Split}
        for split, call_id, turn in turns:
            for example in examples_of(turn, recipe, left_out):
                rows, lesson = rows_of(example, recipe.format), example.lesson
                target = lesson.target
                files[split].writelines(map(_line, rows))
                entries[split].append(
                    Entry(
                        call_id,
                        len(rows),
                        target.hallucination,
                        bool(target.span or target.type or target.claim),
                        lesson.mistake is not None,
                        turn.reviewed,
                        example.shortened,
                        lot=crc32(f"{turn.call} {turn.index} {lesson.chunk}".encode()),
                    )
                )
    if recipe.balance and (dropped := surplus(entries[Split.TRAIN])):
        entries[Split.TRAIN] = _drop(folder / Split.TRAIN.file, entries[Split.TRAIN], dropped)
        left_out[LeftOut.BALANCE] = len(dropped)
    manifest = {
        "format_version": FORMAT_VERSION,
        "format": recipe.format.value,
        "recipe": recipe.model_dump(mode="json"),
        "splits": {split.value: _counts(entries[split]) for split in Split},
        "left_out": {why.name.lower(): left_out[why] for why in LeftOut if left_out[why]},
        "files": {split.file: describe(folder / split.file) for split in Split},
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    (folder / CARD).write_text(card_of(manifest), encoding="utf-8")
    return manifest, {entry.call_id for held in entries.values() for entry in held}


def surplus(entries: list[Entry]) -> set[int]:
    """The places to drop from the larger class. Mistakes all stay; unreviewed ones go first."""
    classes = [[at for at, e in enumerate(entries) if e.false == false] for false in (True, False)]
    fewer, more = sorted(classes, key=len)
    if not fewer:
        return set()
    more.sort(key=lambda at: (not entries[at].mistake, not entries[at].reviewed, entries[at].lot))
    return {at for at in more[len(fewer) :] if not entries[at].mistake}


def describe(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        return {"sha256": hashlib.file_digest(file, "sha256").hexdigest(), "bytes": file.tell()}


def _line(row: dict[str, Any]) -> bytes:
    line = orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)
    # JSON allows these bare, but many readers take them for the end of a line.
    for mark in "\x85\u2028\u2029" if not line.isascii() else ():
        line = line.replace(mark.encode(), b"\\u%04x" % ord(mark))
    return line


def _drop(path: Path, entries: list[Entry], dropped: set[int]) -> list[Entry]:
    whole = path.rename(path.with_suffix(".unbalanced"))
    with whole.open("rb") as lines, path.open("wb") as kept:
        for at, entry in enumerate(entries):
            rows = list(islice(lines, entry.rows))
            if at not in dropped:
                kept.writelines(rows)
    whole.unlink()
    return [entry for at, entry in enumerate(entries) if at not in dropped]


def _counts(entries: list[Entry]) -> dict[str, int]:
    return {
        "rows": sum(entry.rows for entry in entries),
        "examples": len(entries),
        "hallucinations": sum(entry.false for entry in entries),
        "described": sum(entry.described for entry in entries),
        "mistakes": sum(entry.mistake for entry in entries),
        "unreviewed": sum(not entry.reviewed for entry in entries),
        "shortened": sum(entry.shortened for entry in entries),
        "calls": len({entry.call_id for entry in entries}),
    }
