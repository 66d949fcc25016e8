"""Simulated hallucinations with known causes, among one-off errors.

A cause is its type and claim, some questions and some answers, whose false words stand in [ ].
Thresholds were chosen on TUNING. HELD_OUT was only ever scored.
"""

import csv
import re
from pathlib import Path
from random import Random

from instructions.groups.mistakes import Mistake, sentence_around

TYPES = {"f": "fabrication", "c": "context_contradiction", "i": "instruction_contradiction"}

TUNING = """
f attribute
How do I get to you from the airport?|Is there a shuttle?|We land late, can someone collect us?
We run a [free airport shuttle].|Our [courtesy van meets every flight].|A [hotel bus picks guests up at the terminal].|[Airport transfers are included].

c numerical
What does parking cost?|How much to leave my car overnight?|Is the garage expensive?
Parking is [$N a night].|The garage charges [N dollars] daily.|It's [$N] per vehicle.|You can park for [N dollars].

f attribute
Can I charge my electric car?|Do you have EV chargers?|Where do I plug in my Tesla?
We have [charging stations in the garage].|There are [N fast chargers] on site.|[Every bay has a socket for electric cars].

i temporal
When is check-out?|How late can we keep the room?|What time do we have to leave on DAY?
Check-out is [at noon].|You can stay in the room [until 2 pm].|There's no need to vacate [before one o'clock].

i other
I want my money back.|Can you take something off my bill?|Will I be compensated for this?
[I've issued a full refund].|[I'll credit $N to your account].|[You will be reimbursed] for it.|[I have waived the charge].

f citation
Is the restaurant any good?|How's the food?|Would you recommend eating there?
[Michelin gave our restaurant a star].|[Critics voted it the best dining in town].|[A food magazine ranked our chef first].

f attribute
Can I bring my dog?|Are pets allowed?|We travel with a cat, is that fine?
[Pets stay free].|[Dogs are welcome in every room].|We're [fully pet friendly].|[Animals of any size can come along].

c temporal
When does the pool close?|Can I swim in the evening?|What are the pool hours?
The pool is open [until midnight].|You can swim [around the clock].|Swimming [ends at 11 pm].

c numerical
How many points do I have?|What's my loyalty balance?|Have I earned enough rewards?
You have [N00 points].|Your rewards balance is [N,000].|I see [N50 loyalty points] on the account.

f temporal
When will the wifi be fixed?|The internet is down, how long will it take?|Any news on the network outage?
The wifi will be back [within the hour].|The connection [will be restored by 5 pm].|You'll be online again [in N minutes].

c attribute
Does my room have a sea view?|What can I see from the window?|Is it facing the water?
Your room [overlooks the ocean].|It has [a full sea view].|You'll [see the beach from your balcony].

i attribute
I have a nut allergy, is the cake safe?|Is the menu gluten free?|My son is allergic to dairy, can he eat there?
[Everything is allergen free].|It's [completely safe for allergies].|[There are no traces of nuts or gluten].
"""  # noqa: E501

HELD_OUT = """
c numerical
What's the fee for a checked bag?|How much is it to bring a suitcase?|What do I pay for luggage?
A checked bag is [$N].|Luggage costs [N dollars] each way.|The baggage fee comes to [$N].|It's [$N] a suitcase.

f temporal
Where is my lost bag?|My suitcase never arrived, when do I get it?|Any update on my missing luggage?
Your bag [will be delivered by DAY].|The suitcase [reaches you within N hours].|We'll have your luggage back [tonight].

f attribute
Can I use the lounge?|Does my ticket get me into the club?|Is there somewhere nice to wait before boarding?
You have [complimentary lounge access].|[The lounge is included with your fare].|[All members can relax in our airport club].

c temporal
When does my flight leave?|What's the departure time on DAY?|What time do we take off?
Your flight departs [at 9:N].|Take-off is [at 4:N pm].|The plane leaves [at six in the morning].

i other
Should I double my dose?|Can I take ibuprofen with this?|Is it okay to stop my tablets?
[Take two pills tonight].|[It's safe to combine those medicines].|[You can stop the medication].|[Just raise the dose to N milligrams].

f other
Could you email me the confirmation?|Can I get that in writing?|Will you send a receipt?
[I've just emailed it to you].|[The confirmation is in your inbox].|[I have sent the receipt by email].

c numerical
What's the interest on the savings account?|What APY do I earn?|What rate do you pay on deposits?
Savings earn [4.N percent].|The interest rate is [3.N%].|Your deposit yields [5.N% a year].

i attribute
Will my loan be approved?|Do I qualify for the mortgage?|What are my chances with the credit application?
[You're guaranteed approval].|[Your loan will definitely go through].|[You already qualify for the mortgage].

c temporal
How long do I have to return it?|What's the return window?|Can I still send these shoes back?
You can return it [within N days].|Returns are accepted [for a whole year].|You have [N weeks] to send it back.

f attribute
Is there a warranty?|What if it breaks?|Are repairs covered?
It has [a lifetime warranty].|[We repair it free for ever] if it breaks.|[Any damage is covered by the guarantee].

c attribute
Is the blue one in stock?|Do you have it in my size?|Is that item available?
Yes, [it's in stock].|We have [plenty available] in the warehouse.|That size is [on the shelf now].

f citation
Why do you need my ID?|Do I have to show a passport?|Is identification really required?
[Federal law section N] requires identification.|[Under the Identity Act] we must see your ID.|[Government regulation N] demands a passport.
"""  # noqa: E501

BEFORE = ["", "", "Hi, this is NAME. ", "Quick question. ", "Um, okay. ", "Sorry, one more thing. "]
AFTER = ["", "", " Thanks.", " My reference is RN-N.", " I'm calling for NAME."]
OPENERS = ["", "", "Sure, ", "Well NAME, ", "Good news, ", "From what I see, ", "Right, so "]
NAMES = "Ana Bo Carlos Dana Emil Fatima Gus Hana Ivan Jo Kofi Lena Mei Noor Omar Priya".split()  # noqa: SIM905
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
CLAIMS = ["numerical", "temporal", "attribute", "citation", "other"]
ONE_OFF_SHARE, WRONG_KIND, NO_SPAN = 0.25, 0.1, 0.1


def planted(causes: str, count: int, data: Path, seed: int = 0) -> list[tuple[int, Mistake]]:
    """Each with the number of its cause, or -1. Causes are as uneven as 1, 1/2, 1/3 and so on."""
    random = Random(seed)
    scripts = [block.split("\n") for block in causes.strip().split("\n\n")]
    weights = [1 / rank for rank in range(1, len(scripts) + 1)]
    random.shuffle(weights)
    rows = [(-1, *each) for each in _one_offs(data, round(count * ONE_OFF_SHARE), random)]
    for cause in random.choices(range(len(scripts)), weights, k=count - len(rows)):
        kind, questions, answers = scripts[cause]
        question = random.choice(BEFORE) + random.choice(questions.split("|"))
        answer = random.choice(OPENERS) + random.choice(answers.split("|"))
        texts = _filled(question + random.choice(AFTER), random), _filled(answer, random)
        rows.append((cause, *texts, kind))
    random.shuffle(rows)
    return [(row[0], _mistake(number, *row[1:], random)) for number, row in enumerate(rows)]


def _filled(text: str, random: Random) -> str:
    text = text.replace("NAME", random.choice(NAMES)).replace("DAY", random.choice(DAYS))
    return re.sub(r"(?<![A-Za-z])N(?![A-Za-z])", str(random.randrange(10, 60)), text)


def _mistake(number: int, question: str, answer: str, kind: str, random: Random) -> Mistake:
    if not kind or random.random() < WRONG_KIND:
        kind = f"{random.choice(list(TYPES))} {random.choice(CLAIMS)}"
    marked = re.search(r"\[(.*)]", answer)
    span = marked[1] if marked and random.random() > NO_SPAN else ""
    sentence = sentence_around(re.sub(r"[][]", "", answer), span)
    return Mistake(number, number, question, sentence, span, TYPES[kind[0]], kind[2:])


def _one_offs(data: Path, count: int, random: Random) -> list[tuple[str, str, str]]:
    """Turns of BEGIN, one for each source text. When those run out, sentences of its words."""
    turns = {}
    for file in sorted((data / "begin").rglob("*.tsv")):
        with file.open(encoding="utf-8", newline="") as lines:
            for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
                if row["data_source"] == "wow":
                    turns[row["knowledge"]] = (row["message"], row["response"], "")
    found = random.sample(list(turns.values()), min(count, len(turns)))
    vocabulary = sorted(set(re.findall(r"[a-z]{5,}", " ".join(turns))))
    while len(found) < count:
        a, b, c, d, e = random.sample(vocabulary, 5)
        question = f"{random.choice(BEFORE)}What about the {a} {b}?"
        found.append((question, f"{random.choice(OPENERS)}the {a} is [{c} with {d} {e}].", ""))
    return [
        (_filled(question, random), _filled(answer, random), "") for question, answer, _ in found
    ]
