"""Reviewers who work through the queue."""

from playwright.sync_api import expect

from detection_logs.models import Turn
from qa.models import QueuedTurn
from qa.queue import leases
from tests.cast import label, store


def answer(reviewer, hallucination="as flagged", **fields):
    """Label the next turn, and return it."""
    turn = leases.lease_next(reviewer).turn
    hallucination = turn.flagged if hallucination == "as flagged" else hallucination
    store(label(hallucination, reviewer, call=turn.call.key, turn=turn.index, **fields))
    return Turn.objects.get(pk=turn.pk)


def work_through(api, reviewer, says):
    """As a client of the API would. Returns what it was served."""
    served = []
    while (reply := api.post("/queue/next", {"reviewer": reviewer})).status_code == 200:
        served.append(leased := reply.json())
        where = {"call": leased["call"], "turn": leased["turn"]}
        assert api.post("/labels", label(says(leased), reviewer, **where)).status_code == 200
    return served


def order():
    return list(QueuedTurn.objects.order_by("position").values_list("turn__call__key", flat=True))


def press(page, *keys, done=None):
    """As a person would, and not so soon after the last label that it counts as a double press."""
    page.wait_for_timeout(450)
    for key in keys:
        page.keyboard.press(key)
    if done is not None:
        expect(page.locator("#progress")).to_contain_text(f"{done} done")
