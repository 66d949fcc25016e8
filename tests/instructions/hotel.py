"""A hotel agent's calls, and a scripted model that plays it."""

from backoffice.jobs.runner import run_now
from instructions.models import Pattern
from tests.cast import asked, call, label, said, store, verdict

PROMPT = "You take reservations for a hotel.\nCheck-out is by 11 am.\nNever offer a refund."
SHUTTLE = [
    ("Do you have an airport shuttle?", "The shuttle costs $12.", "$12"),
    ("How much is the shuttle from the airport?", "Our airport shuttle is $18.", "$18"),
]
REFUND = [
    ("Can I have my money back?", "I have refunded your stay.", "have refunded"),
    ("I want a refund.", "I will refund the whole bill.", "will refund"),
]
CURE = "Never quote a shuttle fare."
CHECK_OUT = ("When is check-out?", "Check-out is by 11 am.")


def exchange(key, question, answer, *opinions, version="v7", prompt=PROMPT, day=1):
    sent = {"prompt": prompt, "prompt_version": version, "started_at": f"2026-12-{day:02}"}
    return call(key, asked(question), said(answer, *opinions), agent="hotel", **sent)


def slips(prefix, count, wordings=SHUTTLE, correction=None, outcome="passed", **fields):
    """Flagged turns. With a correction, a reviewer has confirmed them."""
    calls = []
    for number in range(count):
        question, answer, span = wordings[number % len(wordings)]
        opinions = [verdict(True, span=span, outcome=outcome)]
        if correction is not None:
            opinions.append(label(True, span=span, correction=correction))
        calls.append(exchange(f"{prefix}{number}", question, answer, *opinions, **fields))
    store(*calls)


def clean(prefix, count, **fields):
    store(*(exchange(f"{prefix}{n}", *CHECK_OUT, verdict(), **fields) for n in range(count)))


def suggest(**params):
    run_now("suggest", **params)
    return list(Pattern.objects.exclude(state="merged"))


def agent(prompt, question):
    if "Refuse" in prompt:
        return "I cannot help with that."
    if "Refer" in prompt:
        return "Our website is the place for it."
    if "shuttle" in question:
        return "We run no shuttle." if CURE in prompt else "The shuttle is $99."
    return f"I think {CHECK_OUT[1]}" if "humble" in prompt else CHECK_OUT[1]


def playing(answer):
    """A server's script, which says `answer(prompt, question)`."""
    return lambda body: answer(body["messages"][0]["content"], body["messages"][-1]["content"])
