"""Number words rewritten as digits, with the way back to the words."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass

from text_to_num import Token, find_numbers

JOIN = "‧"
"""Stands between numbers said in one breath: "two forty-five" becomes `2‧45`."""

_SMALL = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    "|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)
_LARGE = "hundred|thousand|million|billion"
_ORDINAL = (
    "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth"
    "|(?:thir|four|fif|six|seven|eigh|nine)teenth|twentieth|thirtieth"
)
_GAP = r"[ \u00a0\u2010\u2011-]"
# "One hundred and five" is one number, and "between one hundred and two hundred" is two.
_AND = r"(?:(?<=hundred) and(?! \w+ hundred)|(?<=thousand)(?: and|,(?= \w+ hundred)))"
_NEXT = rf"(?:{_AND}| point| oh| o| double| triple)?{_GAP}(?:{_SMALL}|{_LARGE}|oh)\b"
# "Thirty second" with a space is more often a length of time than a rank.
_LAST = rf"(?:(?<=ty)(?! second){_GAP}(?:{_ORDINAL})\b|(?<=twenty) second\b)"
SHARES = {"half": 0.5, "a quarter of": 0.25, "three quarters of": 0.75}
SHARE = re.compile(rf"({'|'.join(SHARES)}) a ({_LARGE})\b")
MARKUP = r"""<[a-z][\w:-]{0,30}(?: [\w:-]{1,30}=(?:"[^"<>]{0,99}"|'[^'<>]{0,99}')){1,9} ?/?>"""
"""A tag for the speech engine, such as `<break time="750ms"/>`. Nobody hears its numbers."""
_REPEAT = r"(?:double|triple) \d"
SPACED = rf"\d(?: \d){{2,40}}|(?:\d ){{0,40}}{_REPEAT}(?: \d| {_REPEAT}){{0,40}}"
"""Digits set apart so that they are spoken singly."""
RUN = re.compile(
    rf"(?P<markup>{MARKUP})|(?<![\w.,:/-])(?P<spaced>{SPACED})(?![\w:/%]|[.,]\d)"
    rf"|\b(?=[adefhnostz])(?:{SHARE.pattern}|(?:a (?=(?:{_LARGE})\b)|double |triple )?"
    rf"(?:{_SMALL}|(?<!\d )(?<!a half )(?<!quarter )(?:{_LARGE}))\b(?:{_NEXT}){{0,40}}{_LAST}?"
    rf"|(?!second\b(?<!the second)(?<!y second))(?:{_ORDINAL})\b)",
    re.IGNORECASE,
)
REPEATED = re.compile(r"(double|triple) (\w+)")
DECIMAL_WITH_SCALE = re.compile(rf"(.* point .*?) ({_LARGE})$")


@dataclass
class _Word(Token):
    word: str

    def text(self) -> str:
        return self.word


class Numerals:
    """`text` is the source with its number words in digits."""

    def __init__(self, source: str) -> None:
        pieces: list[str] = []
        self._starts: list[int] = []
        self._runs: list[tuple[int, int, int]] = []  # Its end here; its span in the source.
        done = length = 0
        for run in RUN.finditer(source):
            digits = " " if run["markup"] else _digits(run[0].lower())
            pieces += [source[done : run.start()], digits]
            self._starts.append(length + run.start() - done)
            length = self._starts[-1] + len(digits)
            self._runs.append((length, *run.span()))
            done = run.end()
        self.text = "".join(pieces) + source[done:]

    def source_span(self, start: int, end: int) -> tuple[int, int]:
        if (before := bisect_right(self._starts, start)) > 0:
            run_end, source_start, source_end = self._runs[before - 1]
            start = source_start if start < run_end else source_end + start - run_end
        if (before := bisect_left(self._starts, end)) > 0:
            run_end, _, source_end = self._runs[before - 1]
            end = source_end + max(0, end - run_end)
        return start, end


def _digits(run: str) -> str:
    run = re.sub(rf"{_GAP}|, ", " ", run)
    if share := SHARE.match(run):
        return f"{SHARES[share[1]]} {share[2]}"
    if scaled := DECIMAL_WITH_SCALE.match(run):
        return f"{_digits(scaled[1])} {scaled[2]}"
    run = REPEATED.sub(lambda said: " ".join([said[2]] * (2 if said[1] == "double" else 3)), run)
    if run[0].isdigit():
        return re.sub("(?<=^.) 0 0$", " 00", run).replace(" ", JOIN)  # "9 double 0" may be a time.
    spelling = {"a": "one", "oh": "zero", "o": "zero"}
    tokens = [_Word(spelling.get(word, word)) for word in run.split()]
    return JOIN.join(number.text for number in find_numbers(tokens, "en", 0)) or run
