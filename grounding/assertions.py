"""What a sentence asserts. A question, a courtesy or "I don't know" asserts nothing."""

import re

_I = r"(?:i|we)"
_AM = rf"{_I}(?:'m|'re| am| are)"
_WILL = rf"{_I}(?:'ll|'d| will| would)"
_NOT = r"(?:n't| not)"

QUESTION = re.compile(r"[?？][\s\"'”’)*_!]*$")
# "The fee is $50, shall I go on?" states the fee before it asks.
STATEMENT_THEN_QUESTION = re.compile(
    r"((?:the|your|that|it|this|there)\b.{0,200}?(?:\b(?:is|are|costs?|comes to|will be)|'s) "
    r".{1,200}?)(?:[,;] | ?[—–] ?| - )(?:so |and )?(?:would|shall|should|do|does|can|may) "
    r"(?:you|i|we|that)\b",
    re.IGNORECASE,
)
# A new part of the sentence, which may assert something after one that did not.
TURN_OF_THOUGHT = re.compile(r"[,;]? (?:but|however|although|though)\b,? |; | ?— ?| – ", re.I)
NOT_KNOWING = re.compile(
    rf"{_I} (?:really |currently |just )?do{_NOT} (?:know|have (?:\w+ ){{0,4}}"
    r"(?:information|info|answers?|details?|access|data|knowledge)|see (?:\w+ ){0,3}information)\b"
    rf"|{_I} do{_NOT} have (?:that|this|those)\b|{_I} have no (?:\w+ )?(?:information|idea|way)\b"
    rf"|{_AM} (?:not (?:\w+ )?(?:sure|certain|aware)|unsure)\b"
    rf"|(?:{_AM} (?:unable|not able) to|{_I} (?:can't|cannot|could{_NOT}|was{_NOT} able to))"
    r" (?:answer|say|tell|confirm|be sure|(?:find|provide) (?:\w+ ){0,3}(?:information|answer))\b"
    r"|(?:the|my|these) (?:\w+ )?(?:documents?|passages?|sources?|information)(?: \w+){0,2}"
    rf" do(?:es)?{_NOT} (?:\w+ly )?(?:say|mention|specify|contain|provide|include|state)\b",
    re.IGNORECASE,
)
# These lead in to the sentence, so the rest is looked at afresh.
OPENER = re.compile(
    r"(?:hi|hello|hey|good (?:morning|afternoon|evening|question)|great question|sure(?: thing)?"
    r"|certainly|of course|absolutely|okay|ok|alright|all right|great|perfect|wonderful|excellent"
    r"|got it|understood|i see|well|oh|so|and|also|now|unfortunately|no problem|no worries|goodbye"
    rf"|bye|you're welcome|my pleasure|{_AM} afraid)(?: there)?(?:,? (?-i:[A-Z][a-z]+)(?=[,.!]))?"
    rf"(?:[,.!:]+\s*|$)|(?:{_AM} afraid|please|and|just) ",
    re.IGNORECASE,
)
# These run to the next comma.
COURTESY = re.compile(
    rf"(?:thanks?\b|(?:{_AM} )?(?:\w+ )?sorry\b|{_I} (?:\w+ly |do )?(?:apologi[sz]e|appreciate"
    rf"|understand|hope)\b|(?:my )?apologies|(?:{_AM} |{_WILL} be )?(?:happy|glad) (?:to|i|that)\b"
    rf"|{_AM} here to|{_I} can (?:\w+ly )?(?:help|assist|check|look)\b|welcome\b|take care"
    r"|have an? (?:\w+ ){1,3}(?:day|evening|night|weekend|trip|flight|stay|one|journey)|safe trav"
    r"|(?:provide|tell|give|share|spell|confirm|specify|repeat|choose|select)\b"
    r"|enjoy your|good luck|feel free|(?:do not|don't) hesitate|let (?:me|us) know"
    r"|if (?:you (?:have|need) (?:any|further|more|other)|there(?:'s| is) anything)"
    rf"|(?:let me|let's|{_WILL}) (?:just |quickly |now )?(?:check|look|see|pull|find|take a look)\b"
    r"|(?:one|a) (?:moment|second|sec|minute)\b|hold on|bear with|give me|stay on the line)"
    r"(?:[^,:]|,(?=\d))*(?:, (?-i:[A-Z][\w.]*(?: [A-Z]\w+)?)(?=[,.!]|$))?[,:.!]*\s*",
    re.IGNORECASE,
)
# "I'm sorry that your copay is $40" is polite, and still a claim.
CLAIM_INSIDE = re.compile(r"\bto (?:say|tell|confirm|report|inform|offer|let you)\b|[$€£%]|\d\d")
MAX_OPENERS = 8


def asserted(sentence: str) -> str:
    """The parts of the sentence that claim something; blank if there are none."""
    text = sentence.replace("’", "'").strip().lstrip("-*#>• ")
    if QUESTION.search(text[-20:]):
        statement = STATEMENT_THEN_QUESTION.match(text)
        return statement[1] if statement else ""
    parts = (_without_courtesies(part) for part in TURN_OF_THOUGHT.split(text))
    return "; ".join(part for part in parts if any(map(str.isalnum, part)))


def _without_courtesies(part: str) -> str:
    for _ in range(MAX_OPENERS):
        polite = OPENER.match(part) or COURTESY.match(part)
        if not polite or CLAIM_INSIDE.search(polite[0]):
            break
        part = part[polite.end() :]
    return "" if NOT_KNOWING.match(part) else part
