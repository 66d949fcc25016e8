"""Simulated FAQs of many businesses. Each has its own values, and a few contradict themselves."""

import random
from itertools import product

from detection_logs.documents.article import Article

WORDS = """Golden Silver Blue Green Royal Sunny Old Little Grand North South Happy Bright Quiet Red
/ Oak Maple River Harbor Valley Summit Garden Bridge Meadow Stone Fox Lantern Pine Lake Anchor
/ Bakery Garage Dental Fitness Hotel Salon Books Cleaners Florist Kitchen Storage Tutors"""
FACTS = {
    "What is the cancellation fee?": (
        "The cancellation fee{at} is ${n}.",
        "Cancelling{at} costs ${n}.",
    ),
    "How long do refunds take?": (
        "Refunds{at} take {n} days.",
        "A refund{at} arrives within {n} days.",
    ),
    "Is there a student discount?": (
        "Students get {n}% off{at}.",
        "The student discount{at} is {n}%.",
    ),
    "How much is delivery?": ("Delivery{at} costs ${n}.", "The delivery charge{at} is ${n}."),
    "Do I pay a deposit?": ("The deposit{at} is ${n}.", "We take a deposit of ${n}{at}."),
    "How long is a gift card valid?": (
        "Gift cards{at} last {n} months.",
        "A gift card{at} is valid for {n} months.",
    ),
    "Can I bring my dog?": ("Dogs are {no}allowed{at}.", "Dogs are {no}permitted{at}."),
    "Can I pay by check?": ("Checks are {no}accepted{at}.", "You can{no} pay by check{at}."),
}
EACH, SLIPS_EVERY = 5, 40


def simulate(count: int) -> tuple[list[Article], dict[str, str]]:
    """The articles, and whose each is. A name is in the title, the text, or only the folder."""
    draw = random.Random(0)
    names = [" ".join(words) for words in product(*map(str.split, WORDS.split("/")))]
    articles, owners = [], {}
    for number, name in enumerate(draw.sample(names, count // EACH)):
        questions, way = draw.sample(sorted(FACTS), EACH), number % 3
        if number % SLIPS_EVERY == 0:
            questions[:2] = [draw.choice([*FACTS][:6])] * 2
        for question, value in zip(questions, draw.sample(range(5, 60), EACH), strict=True):
            words = {"at": f" at {name}" * (way == 1), "n": value, "no": "not " * (value % 2)}
            folder = f"{name.lower().replace(' ', '-')}/" if way == 2 else "faq-"
            owners[key := f"{folder}{len(articles)}"] = name
            content = f"{draw.choice(FACTS[question]).format(**words)} Ask us if you are unsure."
            title = f"{name}: {question}" if way == 0 else question
            articles.append(Article(id=key, title=title, content=content))
    return articles, owners
