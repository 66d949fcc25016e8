"""What the audit knows of English. None of it belongs to one trade."""

import re

from grounding.text.words import stem


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


GENRE_WORDS = _words(
    """about additional answers article asked basics common conditions detail details explained faq
    faqs frequently general getting glance good guide guidelines handbook help how important info
    information internal introduction key know manual more note notes other overview policies policy
    prompt questions quick reference reminder reminders rules started summary terms tip tips
    troubleshooting understanding update updated updates welcome"""
)
"""Words that say what kind of text this is, and nothing of what it is about."""

TIER_WORDS = _words(
    "advanced basic elite extra flex light lite max mini plus premier premium pro select ultra"
)
"""Everyday words that make a different product of a name."""

NUMBERED = _words("band class code day error floor level option part room step tier version zone")
"""Words after which a number is a name."""

LIGHT_STEMS = frozenset(map(stem, GENRE_WORDS)) | _stems(
    """able amount applicable apply apiece avoid become bring caller come confirm current customer
    eligible enjoy holder ensure expect give go guest hold include incur keep make member need offer
    people person provide put receive remember review say see set sorry standard stay subject take
    tell time total typical typically use usually value verify want way work"""
)
"""Words that one writer puts in and another leaves out."""

CONCEPTS = {
    stem(word): stem(group.split()[0])
    for group in (
        "fee cost charge price pricing priced assessed surcharge",
        "refund reimburse reimbursement rebate",
        "transfer move",
        "retry reattempt",
        "purchase buy bought",
        "send sent submit",
        "additional extra second",
        "referral refer referred referrer",
        "retain retention kept stored",
        "withdraw withdrawal",
        "start begin",
        "expire expiry valid",
        "discount cheaper save",
        "trial try",
        "change modify amend alter",
        "cancel cancellation",
        "pay paid",
        "renew renewal",
        "phone telephone call",
        "minor child",
        "age birthday",
    )
    for word in group.split()
}
"""Words that documents use for each other."""

RELATED = {
    stem(word): group
    for group in (
        "fee cost charge price pay free",
        "refund reimburse rebate",
        "buy purchase",
        "cancel cancellation close",
        "limit maximum cap",
        "hours open close",
        "long days hours minutes weeks months",
        "old age",
        "dog cat pet",
    )
    for word in group.split()
}
"""For a word in a question, the words that an answer may use instead."""

FEE = stem("fee")


def _sides(**sides: str) -> dict[str, re.Pattern[str]]:
    return {side: re.compile(rf"\b(?:{words})\b") for side, words in sides.items()}


def _per(unit: str, *adverbs: str) -> str:
    marks = r"(?:per|an?|each|every|one|single|same)(?: calendar| business| billing| rolling)?"
    return "|".join([rf"{marks}[ -]{unit}", rf"(?<=/){unit}", *adverbs])


PERIODS = _sides(
    hour=_per("hour", "hourly"),
    day=_per("(?:day|night)", "daily", "nightly"),
    week=_per("week", "weekly"),
    month=_per("(?:month|mo|cycle)", "monthly"),
    quarter=_per("quarter", "quarterly"),
    year=_per("(?:year|yr|annum)", "yearly", "annual(?:ly)?"),
)
BOUNDS = _sides(
    most=r"up to|at most|max(?:imums?)?|limit(?:s|ed)?|cap(?:s|ped)?|ceiling|largest"
    r"|as (?:many|much) as|(?:no|not|cannot|never)(?: [a-z]+){0,2} (?:more than|exceed)",
    least=r"at least|min(?:imums?)?|(?:no|not) (?:less|fewer) than"
    r"|or (?:more|older|higher|above)|start(?:s|ing)? (?:at|from)|floor|smallest"
    r"|as (?:low|little) as",
)
HOURS = _sides(opening="opens?|starts?|begins?", closing="closes?|ends?|shuts?|finish(?:es)?")
OPPOSITES = [
    _sides(inside=r"in[ -](?:\w+ )?network", outside=r"(?:out[ -]of|non|outside \w+)[ -]network"),
    _sides(
        home="domestic(?:ally)?|local",
        abroad="international(?:ly)?|foreign|abroad|overseas",
    ),
    _sides(
        inward="incoming|inbound|receiving|comes? in",
        outward=r"outgoing|outbound|sending|out(?![ -]of[ -](?:network|pocket))",
    ),
    HOURS,
    _sides(arriving="check[ -]?in|arrivals?", leaving="check[ -]?out|departures?"),
    _sides(down="downloads?|downstream", up="uploads?|upstream"),
    _sides(before="before|prior to|in advance", after="after|afterwards"),
    _sides(early="early", late="late"),
    _sides(one="individuals?|single", several="famil(?:y|ies)|joint|couples?|groups?|double"),
    _sides(private="personal|residential", trade="business(?! days?| hours)|commercial"),
    _sides(young="child(?:ren)?|kids?|minors?|infants?", adult="adults?", old="seniors?"),
    _sides(new="new", existing="existing|returning"),
    _sides(weekdays="weekdays?", weekends="weekends?|saturdays?|sundays?", holidays="holidays?"),
    _sides(peak="(?<!off.)peak|high season", quiet="off.peak|low season"),
    _sides(summer="summer", winter="winter", spring="in spring", autumn="autumn"),
    _sides(first="first|1st", second="second|2nd", third="third|3rd", later="subsequent"),
    _sides(usual="standard|regular", fast="express|expedited|rush|priority|overnight|same.day"),
    _sides(online="online|by (?:web|app)", phone="by phone|over the phone", there="in.person"),
    _sides(member="(?<!non.)members?", other="non.?members?"),
    _sides(last="last year|previously|formerly|used to", next="next year", this="this year"),
]
"""Within each, two statements that take different sides are about different things."""
