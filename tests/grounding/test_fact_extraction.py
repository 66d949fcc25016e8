import pytest
from hypothesis import given
from hypothesis import strategies as st

from grounding.facts import Fact, FactKind, extract

SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"


def spoken(number):
    if number < 20:
        return SMALL.split()[number]
    if number < 100:
        tens, rest = divmod(number, 10)
        return TENS.split()[tens - 2] + (f"-{spoken(rest)}" if rest else "")
    size, name = (100, "hundred") if number < 1000 else (1000, "thousand")
    many, rest = divmod(number, size)
    return f"{spoken(many)} {name}" + (f" {spoken(rest)}" if rest else "")


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        ("$1,249.50", Fact(FactKind.MONEY, 1249.5, "USD")),
        ("1.249,50 €", Fact(FactKind.MONEY, 1249.5, "EUR")),
        ("$2.5 million", Fact(FactKind.MONEY, 2_500_000, "USD")),
        ("fifteen per cent", Fact(FactKind.PERCENT, 15)),
        ("two weeks", Fact(FactKind.DURATION, 14 * 86_400, "second")),
        ("3 business days", Fact(FactKind.DURATION, 3, "business day")),
        ("2 km", Fact(FactKind.MEASURE, 2_000, "metre")),
        ("4.5 stars", Fact(FactKind.RATING, 4.5)),
        ("half past ten in the evening", Fact(FactKind.TIME, 22 * 60 + 30)),
        ("June tenth, twenty twenty-six", Fact(FactKind.DATE, "2026-06-10")),
        ("10th of June", Fact(FactKind.DATE, "????-06-10")),
        ("Tuesday", Fact(FactKind.WEEKDAY, 1)),
        ("(202) 555-0143", Fact(FactKind.PHONE, "2025550143")),
        ("K seven Q P X two", Fact(FactKind.CODE, "K7QPX2")),
    ],
)
def test_each_kind_is_read_with_its_words(text, fact):
    [found] = extract(f"We said {text} then.")
    assert (found, found.text) == (fact, text)


def test_both_ends_of_a_range_take_its_unit():
    assert extract("5 to 7 days") == extract("5 days, 7 days")


@given(st.integers(0, 999_999))
def test_a_price_reads_the_same_in_words_and_in_digits(number):
    price = [Fact(FactKind.MONEY, number, "USD")]
    assert extract(f"It is {spoken(number)} dollars.") == extract(f"It is ${number:,}.") == price


@given(st.text())
def test_every_fact_quotes_its_place(text):
    assert all(text[fact.start : fact.end] == fact.text for fact in extract(text))
