"""What is missing before the first true rate?"""

from collections.abc import Iterator

from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from backoffice.pages import may_open, render_page
from dashboards.blocks import Point, Summary
from dashboards.links import link
from detection_logs.importers.models import Connection
from detection_logs.models import Call, DailyCount, Source, State
from qa.models import FinalLabel, Task
from qa.rates.slices import Slice
from qa.rates.words import counted

ENOUGH_REVIEWS = 300
CALLS_LOOKED_AT = 100


def home(request: HttpRequest) -> HttpResponse:
    begun = (
        FinalLabel.objects.exists() or DailyCount.objects.exclude(state=State.UNCHECKED).exists()
    )
    return redirect("dashboards:overview" if begun else "dashboards:first_steps")


def first_steps_page(request: HttpRequest) -> HttpResponse:
    turns = DailyCount.objects.aggregate(n=Sum("count", default=0))["n"]
    waiting = Task.objects.filter(source=Source.QUEUE).count()
    reviewed = FinalLabel.objects.count()
    steps = {
        "1. Bring in calls": _calls(turns),
        "2. Draw a sample": _draw(turns, waiting, reviewed),
        "3. Review it": _review(waiting, reviewed),
        "4. Read the rate": _rate(reviewed),
    }
    blocks = [Summary(title, [_for(request, p) for p in points]) for title, points in steps.items()]
    return render_page(request, "dashboards/first_steps.html", "First steps", blocks=blocks)


def _for(request: HttpRequest, point: Point) -> Point:
    if not point.link or may_open(request, point.link):
        return point
    return Point(f"{point.text} Ask an admin for this.", tone=point.tone)


def _calls(turns: int) -> Iterator[Point]:
    for connection in Connection.objects.exclude(problem=""):
        change = reverse("admin:importers_connection_change", args=[connection.pk])
        yield Point(f"{connection}: {connection.problem}", change, "Mend it", "bad")
    if not turns:
        text = "No calls yet. An API key of Vapi, Retell, ElevenLabs or Langfuse brings past ones."
        yield Point(text, reverse("admin:importers_connection_add"), "Connect", "warn")
        yield Point("Or bring a log or a spreadsheet.", reverse("importers:upload"), "Upload")
        text = "Or let your own code send them to the API."
        yield Point(text, reverse("admin:detection_logs_apikey_add"), "Make a key")
        return
    calls = reverse("admin:detection_logs_call_changelist")
    yield Point(f"Your agents have said {counted(turns, 'turn')}.", calls, "See the calls", "good")
    latest = Call.objects.filter(agent__isnull=False, erased_at=None).select_related("prompt")
    if lacking := sum(not c.prompt_text for c in latest.order_by("-pk")[:CALLS_LOOKED_AT]):
        text = (
            f"No prompt came with {counted(lacking, 'recent call')}. "
            "Without it, a true answer can look invented."
        )
        yield Point(text, reverse("admin:detection_logs_prompt_changelist"), "Add it", "warn")


def _draw(turns: int, waiting: int, reviewed: int) -> Iterator[Point]:
    if not turns:
        yield Point("Misspoke will pick turns at random, once there are calls.")
    elif waiting or reviewed >= ENOUGH_REVIEWS:
        yield Point("A sample is drawn. More is added every night.", tone="good")
    else:
        text = f"No turns wait for a reviewer. About {ENOUGH_REVIEWS} reviews give a useful rate."
        yield Point(text, reverse("qa:draw"), "Draw", "warn")


def _review(waiting: int, reviewed: int) -> Iterator[Point]:
    if waiting:
        text = f"Reviewed: {reviewed:,}. Waiting: {waiting:,}."
        yield Point(text, reverse("qa:review"), "Review turns", "warn")
        text = "Others can share the work. Put them in the group reviewers."
        yield Point(text, reverse("admin:auth_user_add"), "Add a user")
    elif reviewed:
        yield Point(f"Reviewed: {reviewed:,}. None is waiting.", tone="good")
    else:
        yield Point("A reviewer will read each drawn turn, and mark what is false.")


def _rate(reviewed: int) -> Iterator[Point]:
    if not reviewed:
        yield Point("It appears with the first reviews, and needs no detector.")
        return
    text = "The Overview shows how often callers heard something false."
    if reviewed < ENOUGH_REVIEWS:
        text += " Its interval narrows with each review."
    yield Point(text, link("overview", Slice()), "Open it", "good")
