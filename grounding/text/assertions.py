"""What a sentence asserts: all of it but its stock courtesies.

Any form of words can carry a claim: "Enjoy your free breakfast", "That's $90, right?", or "Sure"
after "Can I bring my dog?". So the courtesies are a closed list of whole clauses. No pattern in it
may have a wildcard, or words that nobody has read would pass as clean.
"""

import re

_I_AM = r"(?:i'm|i am|we're|we are)"
_DAY = r"(?:day|morning|afternoon|evening|night|weekend|trip|flight|stay|journey|one)"
_HELP = r"(?:help|assist)(?: you)?(?: with)?(?: today)?"
_ANYTHING = r"(?:anything else|any (?:other |more |further )?(?:questions|help|assistance))"
_COURTESIES = [
    r"(?:hi|hello|hey)(?: there)?|good (?:morning|afternoon|evening)|(?:good)?bye|take care",
    r"great|perfect|wonderful|excellent|got it|understood|i (?:see|understand)|well|oh|so|now",
    r"(?:good|great) question|you're (?:very )?welcome|my pleasure|safe travels|unfortunately",
    r"(?:thanks|thank you)(?: (?:so|very) much)?(?: for (?:calling|waiting|holding|confirming"
    r"|letting me know|that|(?:the|that) information|your (?:call|patience|time|understanding)))?",
    rf"(?:(?:{_I_AM} )?(?:so |very |really )?sorry|i apologi[sz]e|(?:my )?apologies)"
    r"(?: (?:for|about) (?:that|(?:the|any) (?:wait|inconvenience|confusion))| to hear that)?",
    rf"(?:have an? (?:good|great|nice|lovely|wonderful|safe|pleasant)|enjoy your) {_DAY}",
    r"(?:just )?(?:one|a) (?:moment|second)|hold on|(?:please )?(?:hold|bear with me)|please",
    r"let me (?:check|see|look|take a look)(?: that| on that| that up)?(?: for you)?",
    rf"how (?:else )?(?:can|may) i {_HELP}|(?:{_I_AM} )?(?:happy|glad|here) to {_HELP}",
    rf"(?:is there )?anything else(?: (?:that )?(?:i can {_HELP}|you need))?|is that all",
    rf"if you (?:have|need) {_ANYTHING}|(?:just |please )?let (?:me|us) know"
    rf"(?: if you (?:have|need) {_ANYTHING})?|feel free to (?:ask|reach out)",
]
COURTESY = re.compile("|".join(_COURTESIES), re.IGNORECASE)
CLAUSE = re.compile(r"(.+?)(?:[,.!?;:…]{1,8}(?: |$)| ?[—–] ?|$)")

QUESTION = re.compile(r"[?？][\s\"'”’)*_!]{0,8}$")
ASKING = re.compile(
    r"(?:and |or |so )?(?:wh(?:at|ich|o|en|ere|y)|how|am|is|are|was|were|do|does|did|has|have|can"
    r"|could|shall|should|will|would|may)\b(?! you (?:know|aware) )",
    re.IGNORECASE,
)
_I, _NOT = r"(?:i|we)", r"(?:n't| not)"
NOT_KNOWING = re.compile(
    rf"(?:but |{_I_AM} afraid )?(?:{_I} (?:\w+ly |just )?do{_NOT} (?:know|(?:have|see) "
    r"(?:\w+ ){0,4}(?:information|info|answers?|details?|access|data|knowledge))"
    rf"|{_I} have no (?:\w+ )?(?:information|idea|way)|{_I_AM} not (?:\w+ )?(?:sure|certain|aware)"
    rf"|(?:{_I_AM} (?:unable|not able) to|{_I} (?:can't|cannot|could{_NOT}|was{_NOT} able to))"
    r" (?:answer|say|tell|confirm|be sure|(?:find|provide) (?:\w+ ){0,3}(?:information|answer))"
    r"|(?:the|my|these) (?:\w+ )?(?:documents?|passages?|sources?|information)(?: \w+){0,2}"
    rf" do(?:es)?{_NOT} (?:\w+ly )?(?:say|mention|specify|contain|provide|include|state))\b",
    re.IGNORECASE,
)
DEFINITE = re.compile(r"\b(?:the|your|our|its)\b.*", re.IGNORECASE)
TURN_OF_THOUGHT = re.compile(r" (?:but|however|although|though|since|because)\b|[;—–]", re.I)


def asserted(sentence: str) -> str:
    """The sentence less its stock courtesies. Blank means that there is nothing to judge."""
    text = " ".join(sentence.replace("’", "'").split())
    kept = "".join(
        clause[0] for clause in CLAUSE.finditer(text) if not COURTESY.fullmatch(clause[1])
    )
    return kept.strip() if any(map(str.isalnum, kept)) else ""


def is_tentative(claim: str) -> bool:
    """Whether it seems only to ask, or to say "I don't know". A hint, which clears nothing."""
    asks = QUESTION.search(claim) and ASKING.match(claim)
    return bool(asks or NOT_KNOWING.match(claim)) and not TURN_OF_THOUGHT.search(claim)


def put_forward(claim: str) -> str:
    """All of a statement. A question takes for granted only what it calls "the" or "your"."""
    if not is_tentative(claim):
        return claim
    return granted[0] if (granted := DEFINITE.search(claim)) else ""
