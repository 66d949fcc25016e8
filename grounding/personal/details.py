"""Finds personal data by its form, by the words before it, or by its JSON key."""

import re
from collections.abc import Iterator
from functools import lru_cache

from grounding.personal.cues import Topic, cues
from grounding.personal.dates import dates
from grounding.personal.digits import ONES, joined, may_hold, runs
from grounding.personal.json_text import without_escapes
from grounding.personal.pieces import DetailKind, Piece
from grounding.personal.secret_numbers import Utterance, secret_numbers
from grounding.personal.words import NOT_NAMES, STREET_TYPES

MAX_CACHED_LENGTH = 20_000

_HOLDER = "user|customer|member|account|patient|client|caller|subscriber|policy|payment|loyalty"
_PERSON = "first|last|middle|full|given|family|sur|user|customer|member|patient|client|caller"
KEYS = {
    DetailKind.NAME: rf".*(?:{_PERSON}|passenger|guest|holder|contact|recipient)name",
    DetailKind.PHONE: r".*(?:phone|mobile|fax)(?:number|no)?",
    DetailKind.BIRTH_DATE: r".*(?:dob|dateofbirth|birthdate|birthday)",
    DetailKind.ADDRESS: r".*(?:address(?:line)?\d?|street|zip|zipcode|postcode|postalcode)",
    DetailKind.ACCOUNT: rf".*(?:{_HOLDER}|passport)(?:id|number|no)|{_HOLDER}"
    r"|iban|mrn|.*last(?:4|four)",
}
KEY = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in KEYS.items()))
PAIR = re.compile(
    r"""["'](?P<key>[\w -]{2,40})\\?["']\s*:\s*
        (?:\\?"(?P<double>(?:[^"\\]|\\u){1,200})\\?"
          | '(?P<single>[^']{1,200})'
          | (?P<bare>\d+))""",
    re.VERBOSE,
)
# A bare "name" is as often a product's. It is a person's beside keys that only people have.
PERSONAL_KEY = re.compile(
    r"""(?:email|phone|dob|birth|ssn|customer|patient|passenger)\w*\\?["']\s*:"""
)

_WORD = r"[^\W\d_]{1,30}(?:['’-][^\W\d_]{2,30})?"
_CAPITALISED = rf"(?=[^\Wa-z\d_]){_WORD}"
_NAME = rf"(?P<value>{_CAPITALISED}(?: {_CAPITALISED}){{0,2}})"
_GREETING = "hi|hello|dear|thanks|thank you|this is|i am|i['’]m|speaking (?:with|to)"
# "Since this is Main Cabin, ..." gives a reason, and introduces nobody.
_NO_REASON = "".join(f"(?<!{word} )" for word in ("because", "since", "if", "whether", "unless"))
_IS = r"(?: is| was|['’]s)?[:# *]{1,6}"
# Each form has words without which it cannot match. Looking for those first is far quicker.
FORMS: list[tuple[DetailKind, tuple[str, ...], str]] = [
    (
        DetailKind.EMAIL,
        ("@",),
        r"(?<![\w.+-])(?P<value>[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+)",
    ),
    (
        DetailKind.EMAIL,
        (" dot ",),
        r"(?i)\b(?P<value>\w{1,30}(?: (?:dot|underscore) \w{1,30}){0,3} at \w{1,30}"
        r"(?: dot \w{1,30})? dot (?:com|org|net|edu|gov|io|uk))\b",
    ),
    (
        DetailKind.ADDRESS,
        tuple(f" {street}" for street in STREET_TYPES),
        rf"\b(?P<value>\d{{1,6}} (?:(?:[A-Z][a-z]+|[NSEW]\.?|\d+(?:st|nd|rd|th)) ){{1,3}}"
        rf"(?i:{'|'.join(STREET_TYPES)})\b(?:,? (?i:apt\.?|apartment|suite|unit) #?\d\w*)?)",
    ),
    (
        DetailKind.ADDRESS,
        ("address is", "live at"),
        rf"(?i)(?:address is|live at) (?P<value>(?:\w+ ){{2,7}}(?:{'|'.join(STREET_TYPES)}))\b",
    ),
    (
        DetailKind.ADDRESS,
        ("zip", "postal"),
        rf"(?i)(?:zip|postal)(?: ?code)?{_IS}(?P<value>\d{{5}})\b",
    ),
    (
        DetailKind.ACCOUNT,
        (*_HOLDER.split("|"), "passport"),
        rf"(?i)\b(?:{_HOLDER}|passport)(?:[ _](?:id|number|no\.?))?{_IS}[\"'`]?"
        r"(?P<value>(?=[a-z_-]{0,40}\d)[a-z\d][\w-]{2,40}[a-z\d])\b(?![.,]\d)",
    ),
    (
        DetailKind.ACCOUNT,
        ("ending", "ends ", "last four", "last 4"),
        r"(?i)(?:end(?:ing|s) (?:in|with)|last (?:four|4)(?: digits)?(?: are| is)?)[: *]{1,6}"
        rf"(?P<value>\d{{4,}}|(?:[ ,-]{{0,2}}(?:oh|{'|'.join(ONES)})){{4}})\b",
    ),
    (
        DetailKind.NAME,
        ("name",),
        rf"(?i)\b(?:my|first|last|full) name(?: is|['’]s) (?P<value>{_WORD}(?: {_WORD}){{0,2}})",
    ),
    (
        DetailKind.NAME,
        ("name",),
        rf"(?i:\b(?:first|last|full|passenger|customer) name{_IS}){_NAME}",
    ),
    (DetailKind.NAME, ("mr", "ms", "miss ", "dr"), rf"\b(?:Mrs?|Ms|Miss|Dr)\.? {_NAME}"),
    (
        DetailKind.NAME,
        ("hi ", "hi,", "hello", "dear", "thank", "this is", "i am", "i'm", "i’m", "speaking"),
        rf"\b(?i:{_NO_REASON}(?:{_GREETING})),? (?!(?i:{_GREETING})\b){_NAME}"
        r"(?=[,.!?]|$| from | and | here| call)",
    ),
]
COMPILED_FORMS = [(kind, hints, re.compile(form)) for kind, hints, form in FORMS]
BIRTH_CUE = re.compile(r"\b(?:born|birth\w*|dob)\b", re.IGNORECASE)
PHONE_CUE = re.compile(r"(?:phone|mobile|cell|call|text|reach|fax)\D{0,25}$")
ACCOUNT_CUE = re.compile(rf"(?:{_HOLDER})(?: id| number)?{_IS}$")
PHONE_LAYOUT = re.compile(r"(?:1[ .-])?\(?\d{3}\)?[ .-]?\d{3}[ .-]\d{4}|\d{3}-\d{4}")


def find(text: str) -> list[Piece]:
    """The personal data in `text`, in order and without overlaps."""
    # One prompt comes back in example after example.
    return list(_cached(text) if len(text) <= MAX_CACHED_LENGTH else _find(text))


def _find(text: str) -> tuple[Piece, ...]:
    plain = without_escapes(text)
    found = [*_numbers(plain), *_by_form(plain), *_birth_dates(plain), *_by_key(text)]
    pieces: list[Piece] = []
    for piece in sorted(found, key=lambda piece: (piece.start, -piece.end)):
        if not pieces or piece.start >= pieces[-1].end:
            pieces.append(piece._replace(text=text[piece.start : piece.end]))
    return tuple(pieces)


_cached = lru_cache(maxsize=512)(_find)


def _numbers(text: str) -> Iterator[Piece]:
    yield from secret_numbers(Utterance(text))
    if not may_hold(text, 7):
        return
    for run in runs(text):
        start, end, length = run[0].start, run[-1].end, len(joined(run))
        if not 5 <= length <= 20:
            continue
        if text[start - 1 : start] in ("(", "+") and not text[start:end].isalpha():
            start -= text[start - 1] == "+" or ")" in text[start:end]
        before, written = text[max(0, start - 40) : start].lower(), text[start:end]
        if ACCOUNT_CUE.search(before):
            yield Piece(DetailKind.ACCOUNT, start, end, written)
        elif 7 <= length <= 15 and _is_phone(written, length, before):
            yield Piece(DetailKind.PHONE, start, end, written)


def _is_phone(written: str, length: int, before: str) -> bool:
    if any(dates(written)) or before[-1:].isalnum() or before.endswith(("$", "_")):
        return False
    if written.startswith("+") or PHONE_CUE.search(before):
        return "hundred" not in written or length >= 10
    spoken = length in (10, 11) and written[0].isalpha() and "thousand" not in written
    return bool(spoken or PHONE_LAYOUT.fullmatch(written)) and not _names_an_id(before)


def _names_an_id(before: str) -> bool:
    ids = [cue for cue in cues(before) if cue.topic == Topic.ID]
    return bool(ids and re.fullmatch(rf"{_IS}|\W{{0,6}}", before[ids[-1].end :]))


def _by_form(text: str) -> Iterator[Piece]:
    lowered = text.lower()
    for kind, hints, form in COMPILED_FORMS:
        if not any(hint in lowered for hint in hints):
            continue
        for match in form.finditer(text):
            value = _name_in(match["value"]) if kind == DetailKind.NAME else match["value"]
            if value:
                yield Piece(kind, match.start("value"), match.start("value") + len(value), value)


def _name_in(words: str) -> str:
    """The name that `words` start with: "mia li" of "mia li and"."""
    name = []
    for word in words.split(" "):
        if re.split("['’]", word.lower())[0] in NOT_NAMES:
            break
        name.append(word)
    return " ".join(name)


def _birth_dates(text: str) -> Iterator[Piece]:
    for cue in BIRTH_CUE.finditer(text):
        following = [date.match for date in dates(text, cue.end(), cue.end() + 90)]
        match = min(following, key=lambda match: match.start(), default=None)
        if match and match.start() - cue.end() <= 30:
            yield Piece(DetailKind.BIRTH_DATE, *match.span(), match[0])


def _by_key(text: str) -> Iterator[Piece]:
    for pair in PAIR.finditer(text) if ":" in text else ():
        group = pair.lastgroup or "bare"
        kind = _kind_of_key(pair["key"])
        if pair["key"].lower() == "name" and _is_about_a_person(text, pair.start()):
            kind = DetailKind.NAME
        # A result that was cut short has no closing quote, but a note such as "[cut]".
        value, start = pair[group].partition(" [")[0], pair.start(group)
        if kind and _fits(kind, value):
            yield Piece(kind, start, start + len(value), value)


@lru_cache(maxsize=4096)
def _kind_of_key(key: str) -> DetailKind | None:
    match = KEY.fullmatch(re.sub("[ _-]", "", key.lower()))
    return DetailKind(match.lastgroup) if match and match.lastgroup else None


def _is_about_a_person(text: str, position: int) -> bool:
    before = text[max(0, position - 200) : position].rpartition("}")[2]
    return bool(PERSONAL_KEY.search(before + text[position : position + 200].partition("}")[0]))


def _fits(kind: DetailKind, value: str) -> bool:
    if kind == DetailKind.BIRTH_DATE:
        return any(dates(value))
    if kind == DetailKind.NAME:
        return any(character.isalpha() for character in value) and value.lower() not in NOT_NAMES
    return any(character.isdigit() for character in value)
