"""An amount in the words that a voice agent says it in, so that a search for "$75" finds them."""

import re

SMALL = [
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"),
    *("ten", "eleven", "twelve"),
    *(f"{stem}teen" for stem in ("thir", "four", "fif", "six", "seven", "eigh", "nine")),
]
TENS = [f"{stem}ty" for stem in ("twen", "thir", "for", "fif", "six", "seven", "eigh", "nine")]
AMOUNT = re.compile(r"([$€£]?)([1-9]\d{0,2},\d{3}|[1-9]\d{0,5}|0)(?:\.00)?(%?)")
UNITS = {
    "$": ["dollars", "dollar"],
    "€": ["euros", "euro"],
    "£": ["pounds", "pound"],
    "%": ["percent"],
}

# "Five" is not found in "seventy-five", nor "seventy" either. Both databases read these patterns,
# and Python needs each look behind to have one length.
NUMBER_WORD = f"(?:{'|'.join([*SMALL, *TENS, 'hundred', 'thousand'])})"
NOT_ITS_END = r"(?<!ty[ ‑-])(?<!(?:hundred|housand)[ ‑-])(?<!(?:hundred|housand) and )"
NOT_ITS_START = rf"(?![ ‑-]{NUMBER_WORD}(?!\w))"
IN_WORDS = rf"{NUMBER_WORD}(?:(?:(?<=hundred|housand) and)? {NUMBER_WORD})+(?:[‑-]\w+)*(?!\w)"
"""A number of several words, such as "one hundred and five"."""


def spoken_forms(term: str) -> list[str]:
    """None unless it is a whole amount under a million."""
    if not (found := AMOUNT.fullmatch(term)):
        return []
    number, units = int(found[2].replace(",", "")), UNITS.get(found[1] or found[3], [""])
    scales = [1000, 100] if 1100 <= number < 10_000 else [1000]  # As in "twelve hundred".
    said = [_words(number, scale, joint) for scale in scales for joint in (" ", " and ")]
    said += [f"a {words[4:]}" for words in said if words.startswith("one ")]
    return [f"{words} {unit}".strip() for words in dict.fromkeys(said) for unit in units]


def _words(number: int, largest: int, joint: str) -> str:
    for scale, name in ((1000, "thousand"), (100, "hundred")):
        if largest >= scale <= number:
            many, rest = divmod(number, scale)
            tail = f"{joint if rest < 100 else ' '}{_words(rest, largest, joint)}" if rest else ""
            return f"{_words(many, largest, joint)} {name}{tail}"
    if number < len(SMALL):
        return SMALL[number]
    return f"{TENS[number // 10 - 2]} {SMALL[number % 10]}".removesuffix(" zero")
