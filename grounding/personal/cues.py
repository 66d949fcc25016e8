"""The words that say what a number is, in each language whose numbers are read."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from grounding.personal.plain_text import Sieve, fold


class Topic(Enum):
    CARD = auto()
    SSN = auto()
    CODE = auto()
    """A card's security code, or a PIN."""
    ID = auto()
    """No secret, and it may be as long as a card: an order, a parcel, a phone."""
    DETAIL = auto()
    """No secret, and short: a price, a date, a room."""
    LAST_FOUR = auto()
    ENDING = auto()
    """As in "the card ending in"."""
    NEXT_PART = auto()
    """As in "the next four are"."""
    BARE_CODE = auto()
    """Just "the code": a security code while a card is being given, and otherwise an id."""


SECRETS = (Topic.CARD, Topic.SSN, Topic.CODE)


class Cue(NamedTuple):
    topic: Topic
    firm: bool
    """It names the number ("card number", "order id"), and not just the thing ("my card")."""
    start: int = 0
    end: int = 0

    @property
    def is_secret(self) -> bool:
        return self.topic in SECRETS


def _either(words: str) -> str:
    return f"(?:{'|'.join(words.split())})".replace("_", " ")


# What may stand around dictated digits without saying anything about them.
GLUE = frozenset(
    """a after again ah ahead alright also am an and are back be begins by can caught confirm
    correct d dash did digit digits do dot eh entered entire er erm far first followed full go goes
    going good got great group had hang has have hear heard here hm hmm hold huh hyphen i is it
    just last let like ll long m me mean mhm mm my new next no noted now number numbers of oh ok
    okay on one part perfect please re read reads ready repeat rest right s said say says see set
    slash so sorry space starts sure thank thanks that the then there think this uh um value ve
    wait was well were whole with yeah yep yes you your wrong same
    bueno claro de despues después el es este gracias guion guión la las los luego mi número numero
    pues si sí son su vale y alors c ça ensuite est et euh le ma merci mon numéro oui puis votre
    das dann danke der die ist ja lautet meine nummer und äh ähm depois do e é meu o obrigado sim
    allora è grazie il mia mio poi sì dan en het mijn""".split()  # noqa: SIM905
)

_NUMBER = r"(?:numbers?|num|no|nr|digits|n[uú]m[eé]ro|nummer|d[ií]gitos|chiffres)"
_NUMBER_ON = rf"{_NUMBER} (?:on|of|from|for|d[aeou]|della|de[rs]|auf|van)(?: [a-z]+){{0,4}}?"
_CARD = _either(
    """cards? creditcard visa master_?card amex american_express discover debit maestro cc pan
    tarjeta carte cart[aã]o carta (?:kredit|bank)?karte (?:bank|krediet)?kaart"""
)
_OTHER_CARD = _either(
    """gift loyalty rewards? insurance member(?:ship)? medicare medicaid health id library sim
    boarding key business green report pharmacy"""
)
_SSN = _either(
    r"""ssn ss(?=_?\#) itin tax_?(?:payer_?)?id bsn cpf sozialversicherungsnummer
    (?:seguro|seguridad)_social s[eé]curit[eé]_sociale (?:your|my|the)_social(?!_security)"""
)
_CODE = _either(
    r"""cvv2? cvc2? cv2 cvn csc pin passcode nip geheimzahl pincode pr[uü]f(?:nummer|ziffer)
    (?:security|card_verification|one.time)_(?:code|number|value|digits|password) otp
    (?:digits?|numbers?|code)_(?:\w+_)?(?:on|from)_the_back (?:three|3).digit_number
    (?:three|four|[34]).digit_code
    c[oó]d(?:igo|e|ice)_d[ei]_(?:seguridad|s[eé]curit[eé]|seguran[cç]a|sicurezza) cryptogramme
    (?:d[ií]gitos|n[uú]meros|chiffres)_(?:\w+_){1,2}(?:reverso|verso|atr[aá]s|dos)
    sicherheitscode beveiligingscode"""
)
_ID = _either(
    """orders? tracking confirmation reference ref invoice tickets? booking reservation serial imei
    routing iban claim case policy member item product sku transaction barcode voucher coupon promo
    (?:tele)?phone mobile cell fax call text dial reach passport licen[cs]e timestamp id
    pedido reserva factura seguimiento tel[eé]fono commande r[eé]servation facture t[eé]l[eé]phone
    (?:bestell|rechnungs|telefon|kunden|sendungs|buchungs)nummer encomenda ordine prenotazione"""
)
_DETAIL = _either(
    """prices? fares? fees? costs? total amounts? balance charged limit rate payment_of copay
    exp expir[a-z]+ valid dates? dob birth[a-z]* born year month day time age how_(?:many|much|old)
    zip postal postcode address street apartment suite name flight room gate seat extension option
    press precio saldo importe fecha vencimiento caducidad vuelo prix montant vol betrag datum"""
)
MONTH = _either(
    """jan(?:uary)? feb(?:ruary)? march april june july august (?:septem|octo|novem|decem)ber"""
)
_VAGUE = _either(f"{' '.join(sorted(GLUE))} credit its with or which what")
_NOT_SOCIAL = r"(?! (?:work|media|network|serv|life|care|club|event|hous|anx|stud|sci|dist))"
_LAST = r"(?:last|final|[uú]ltim[oa]s|letzten) (?:four|4|cuatro|quatro|vier)(?: d[ií]git\w{0,2})?"

# The first form that matches at a place wins.
FORMS = [
    (Topic.ID, True, rf"(?:{_NUMBER_ON} )?{_OTHER_CARD} card(?: {_NUMBER})?|{_CARD} (?:id|token)"),
    (Topic.CODE, True, _CODE),
    (Topic.SSN, True, rf"{_SSN}{_NOT_SOCIAL}|social (?:security|insurance) ?(?:{_NUMBER}|(?=#))"),
    (Topic.SSN, True, r"(?:your|my) social security(?= is|[?,:]|$)"),
    (Topic.SSN, False, rf"social(?: security)?{_NOT_SOCIAL}"),
    (Topic.CARD, True, rf"{_CARD}(?:'s)? ?(?:{_NUMBER}|details|info\w*|(?=#))"),
    (Topic.CARD, True, rf"{_NUMBER_ON} {_CARD}"),
    (Topic.CARD, True, r"[a-z]{0,9}ka(?:rten|art)nummer|long number|(?:16|sixteen).digits?"),
    (Topic.CARD, False, _CARD),
    (Topic.LAST_FOUR, True, _LAST),
    (Topic.NEXT_PART, False, r"(?:first|second|third|next) (?:four|six|eight|[468])(?= are|[:?])"),
    (Topic.ENDING, True, r"end(?:ing|s|ed)(?: in| with)?|termina\w* (?:en|em)|x{2,}"),
    (Topic.ID, False, rf"(?:account|acct|cuenta|compte|konto)(?: {_NUMBER})?"),
    (Topic.DETAIL, True, r"(?:zip|postal|area) ?code|c[oó]d(?:igo|e) postal"),
    (Topic.ID, True, rf"{_ID} ?(?:{_NUMBER}|id|code|reference|(?=#))|{_NUMBER} d[eoui] {_ID}"),
    (Topic.ID, True, rf"(?!{_VAGUE} )[^\W\d]{{1,20}} (?P<noun>number|id|code|key)"),
    (Topic.BARE_CODE, False, r"code|c[oó]digo"),
    (Topic.ID, False, _ID),
    (Topic.DETAIL, False, rf"{_DETAIL}|{MONTH}|may(?= \d)"),
]
_WHOLE_WORDS = r"(?<![^\W\d])(?=[^\W\d]|[134])(?:{})(?![^\W\d])"
CUE = re.compile(_WHOLE_WORDS.format("|".join(f"(?P<f{n}>{f[2]})" for n, f in enumerate(FORMS))))
FIRM = re.compile(_WHOLE_WORDS.format("|".join(f[2] for f in FORMS if f[0] in SECRETS and f[1])))
# Every cue of a secret has a word like one of these, and so may a key such as "ssnValue".
MENTION = re.compile(
    r"card|ka+rt|tarjeta|^cart(?:[ae]|[aã]o)$|so[cz]ial|^(?:visa|amex|debit|maestro|express|discover)$"
)
STEM = re.compile(
    rf"{MENTION.pattern}|ssn|cvv|cvc|cv$|^(?:cc|pan)(?:num\w*|no)?$"
    r"|^(?:ss|itin|tax|bsn|cpf|cvn|csc|otp|nip|pin|back|digits?|long|sixteen)$"
    r"|^(?:pin|tax)(?:code|num|id|pay|val)|pin$|pass(?:code|word)|s[eé][cg]ur[ia]|sicur|sicher"
    r"|verso$|^atr[aá]s$|^chiffres$|geheim|pr[uü]f|cryptog|beveil"
)
secret_words = Sieve(lambda words: {word: True for word in words if STEM.search(word)})

PAYING = re.compile(
    rf"\b(?:{_CARD}|[a-z]{{0,9}}karten\w*|pay\w*|charge|pagar|pago|bezahl\w*)\b|\*{{4}}"
)
SOCIAL = re.compile(rf"\b(?:{_SSN}|social){_NOT_SOCIAL}\b")
REFUSES = re.compile(r"(?:\bnever|(?:n't|\bnot) (?:\w+ )?(?:need|share|give|ask|read|say|send))\b")
REQUESTS = re.compile(r"\b(?:please|provide|enter|(?:tell|give|read) me|need (?:the|your))\b")
GOES_ON = re.compile(
    r"\b(?:next|last|after|rest|remaining|again|repeat|continue|more|digits?|ready|still there"
    r"|hear|catch|correct|right|siguientes?|resto|repetir|suivants?|r[eé]p[eé]ter|weiter"
    r"|wiederholen)\b"
)

CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
# Under these keys a value is whatever the keys around it, or the conversation, say that it is.
OPEN_KEYS = frozenset(
    """value values val number num no digit digits code raw plain full data part parts group area
    serial input answer response result entered dtmf text content message transcript utterance said
    original heard body query user caller customer word span spans quote correction
    reason note""".split()  # noqa: SIM905
)
# Nothing under these is speech, even in a record of unknown shape.
PLAIN_KEYS = re.compile(
    r"\b(?:at|version|agent|conversation|session|thread|trace|created|turn|index|detector|reviewer)$"
)


def cues(folded: str, start: int = 0, end: int | None = None) -> Iterator[Cue]:
    for match in CUE.finditer(folded[start:end].replace("_", " ")):
        topic, firm, _ = FORMS[int(str(match.lastgroup)[1:])]
        first = match.start("noun" if match["noun"] else 0)
        yield Cue(topic, firm, start + first, start + match.end())


@lru_cache(maxsize=4096)
def cue_of_keys(keys: tuple[str, ...]) -> Cue | None:
    """What a value is, by the keys that lead to it. None leaves it to the conversation."""
    names = [re.findall(r"[^\W\d_]+|4", fold(CAMEL.sub(" ", key[:100]))) for key in keys]
    phrases = [" ".join(words) for words in names]
    secret = next((c for p in reversed(phrases) for c in cues(p) if c.is_secret), None)
    for words, phrase in zip(reversed(names), reversed(phrases), strict=True):
        if OPEN_KEYS.issuperset(words):
            continue
        last = next(reversed(list(cues(phrase))), None)
        if last and OPEN_KEYS.issuperset(phrase[last.end :].split()):
            if last.topic == Topic.LAST_FOUR and secret and secret.topic == Topic.SSN:
                return Cue(Topic.SSN, True)
            if last.topic == Topic.ID and words is not names[-1] and names[-1] == ["number"]:
                return Cue(Topic.ID, True)
            if last.topic == Topic.ID and not last.firm and secret:
                return UNKNOWN  # The card's id, or the card itself: its length will tell.
            if last.is_secret or words is names[-1]:
                return Cue(last.topic, last.firm or last.topic not in (Topic.CARD, Topic.ID))
        if secret:
            return Cue(secret.topic, False)
        if words is names[-1]:
            return Cue(Topic.DETAIL, True) if PLAIN_KEYS.search(phrase) else UNKNOWN
    return None


UNKNOWN = Cue(Topic.DETAIL, False)
"""Of a value under a key that says nothing we know."""
