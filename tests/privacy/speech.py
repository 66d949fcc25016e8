"""Simulated callers, who give a card number in many ways."""

import re
from random import Random

from grounding.personal.cards import passes_luhn

WORDS = {
    "en": "zero one two three four five six seven eight nine",
    "es": "cero uno dos tres cuatro cinco seis siete ocho nueve",
    "fr": "zéro un deux trois quatre cinq six sept huit neuf",
    "de": "null eins zwei drei vier fünf sechs sieben acht neun",
}
TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
TENS = "- - twenty thirty forty fifty sixty seventy eighty ninety"
QUESTIONS = {
    "en": [
        "What's the card number?",
        "Please read me the long number on your card.",
        "I'm ready for your card details. The total is $84.50.",
    ],
    "es": ["¿Cuál es el número de la tarjeta?"],
    "fr": ["Quel est votre numéro de carte ?"],
    "de": ["Wie lautet Ihre Kreditkartennummer?"],
}
FILLERS = [" ", ", ", " and then ", ", okay, ", "... um... ", ", got that? ", ". Next is "]
NODS = ["Mm-hm.", "Okay.", "Go on.", "And the next digits?", "Yes, I'm listening."]
CLOSING = "That's $84.50 on 12 May, booking K7Q2LP."


def card_number(random):
    prefix, length = random.choice([("4", 16), ("53", 16), ("37", 15), ("6011", 16)])
    body = prefix + "".join(random.choices("0123456789", k=length - len(prefix) - 1))
    return next(body + last for last in "0123456789" if passes_luhn(body + last))


def say(random, digits, language):
    ones = WORDS[language].split()
    style = random.choice(["typed", "spaced", "words", "pairs"] if language == "en" else ["words"])
    if style == "typed":
        return digits
    if style == "spaced":
        return random.choice(" -").join(digits)
    if style == "words":
        return " ".join(ones[int(digit)] for digit in digits)
    said = []
    for pair in re.findall("..?", digits):
        if len(pair) == 2 and pair[0] == pair[1]:
            said.append(f"double {ones[int(pair[0])]}")
        elif len(pair) == 2 and pair[0] == "1":
            said.append(TEENS.split()[int(pair[1])])
        elif len(pair) == 2 and "0" not in pair:
            said.append(f"{TENS.split()[int(pair[0])]}-{ones[int(pair[1])]}")
        else:
            said += ["oh" if digit == "0" else ones[int(digit)] for digit in pair]
    return " ".join(said)


def card_call(seed):
    """The turns of a call, and the stretches of the card as they were said.

    A card that nobody asked for is heard rightly, since only its checksum can tell it.
    """
    random = Random(seed)
    language = random.choice(["en", "en", "en", "es", "fr", "de"])
    digits, is_asked = card_number(random), random.random() < 0.8
    if is_asked and random.random() < 0.4:
        at = random.randrange(len(digits))
        digits = digits[:at] + random.choice(["", "7", "71"]) + digits[at + 1 :]
    size = random.choice([4, 4, 8, 16, 3, 2] if is_asked else [4, 8, 16])
    stretches = [say(random, part, language) for part in re.findall(f".{{1,{size}}}", digits)]
    turns = [("agent", random.choice(QUESTIONS[language]) if is_asked else "Hello.")]
    left = list(stretches)
    while left:
        count = random.choice([1, 1, 2, 8])
        words = random.choice(FILLERS if language == "en" else [" ", ", "]).join(left[:count])
        del left[:count]
        turns.append(("caller", random.choice(["{}", "{}.", "Okay, {}"]).format(words)))
        if left and (reply := random.choice([None, *NODS, f"I have {words}."])):
            turns.append(("agent", reply))
    turns.append(("agent", CLOSING))
    return [{"role": role, "text": text} for role, text in turns], stretches


def has_a_run(text):
    """Whether two digits or more can be read in a row, outside the closing words."""
    one = "|".join([*" ".join(WORDS.values()).split(), "oh", r"\d"])
    two = "|".join([*TEENS.split(), *TENS.split()[2:], "double", r"\d\d+"])
    text = text.replace(CLOSING, "").replace("$84.50", "")
    return bool(re.search(rf"\b(?:{two}|(?:{one})\W+(?:{one}))\b", text))
