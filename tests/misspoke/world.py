"""An installation with one of everything, and every request that `access.py` describes."""

from contextlib import contextmanager
from datetime import date
from urllib.parse import parse_qsl

from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import User
from django.db import transaction
from django.test import RequestFactory
from django.urls import reverse
from django.utils import timezone

from backoffice.jobs import schedule
from backoffice.jobs.runner import run_now
from dashboards.models import Alert, Channel, Delivery
from detection_logs.detectors.models import LlmUsage
from detection_logs.documents.article import Article
from detection_logs.documents.versions import store_articles
from detection_logs.importers.models import Connection
from detection_logs.models import Agent, MaskPattern
from instructions.gate import runs as gate_runs
from knowledge.models import ExpectedQuestion
from qa.reviewers.voids import void_labels
from tests.cast import asked, call, label, said, store, verdict
from tests.misspoke.access import MODELS, PAGES
from tests.training.reviewed import run

FORMS = ("changelist", "add", "change", "history", "delete")


def furnish(api, name, mark=""):
    """A row of everything that a page can show. The mark stands in each of its texts and names."""
    live, new, ana, ben = (f"{mark}{each}" for each in ("judge@1", "new@1", "ana", "ben"))
    fields = {"agent": name, "prompt": f"Be brief. {mark}", "prompt_version": f"{mark}v1"}
    fields |= {"metadata": {f"{mark}tier": mark}, "variables": {"guest": mark}}
    fields |= {"recording_url": f"https://files.example/{mark}call.wav"}
    flag = verdict(True, live, span="$12", reason=mark, outcome="passed", severity=0.9)
    false = label(True, ana, span="$12", correction=f"It is free. {mark}", note=mark)
    slip = asked(f"Is there a shuttle? {mark}"), said(f"The shuttle is $12. {mark}", flag, false)
    store(*(call(f"{mark}s{n}", *slip, **fields) for n in range(6)))
    opinions = verdict(False, live), verdict(True, new, shadow=True), label(True, ana)
    turns = asked(), said(f"It is $5. {mark}", *opinions, label(False, ben)), said(f"Bye. {mark}")
    store(call(f"{mark}c", *turns, **fields), verdict(True, live, call=f"{mark}c", turn=9))
    agent = Agent.objects.get(name=name)
    Agent.objects.filter(name=name).update(guidelines=mark)
    fees = [Article(id=f"{mark}{n}", content=f"The late fee is ${n}. {mark}") for n in (25, 35)]
    store_articles(fees, agent, by=ana)
    api.post(f"/webhooks/vapi?agent={name}", {"unreadable": mark})
    api.post("/calls", {"id": f"{mark}bad", "agent": name, f"{mark}odd": 1})
    run("compare", new, "--agent", name, "--no-reviews")
    run_now("draw", reviews=2, agent=name)
    run_now("audit", llm=False)
    run_now("suggest", llm=False, agent=name)
    gate_runs.create(agent, f"Be exact. {mark}", ana)
    run_now("export", recipe={"format": "sft"})
    run_now("export_turns", agent=name)
    void_labels(ben, date(2020, 1, 1), date(2020, 1, 2), by=ana)
    schedule.install_schedule()
    Alert.objects.create(agent=agent, rule="jump", message=f"Up. {mark}", opened_at=timezone.now())
    Channel.objects.create(name=f"{mark}team", address="team@example.com", agent=agent)
    Connection.objects.create(vendor="vapi", account=name, problem=mark)
    Delivery.objects.create(name=name, table="csv")
    ExpectedQuestion.objects.create(agent=agent, text=f"Is there a fee? {mark}")
    MaskPattern.objects.create(name=f"{mark}member", pattern="M-[0-9]+")
    spent = {"prompt_tokens": 1, "completion_tokens": 1, "latency_ms": 1}
    LlmUsage.objects.create(model=f"{mark}any", call=agent.call_set.last(), **spent)


def admin_name(label, form):
    return f"admin:{label.replace('.', '_')}_{form}"


def requests(newest=False):
    """Who may send it, the address, and for a POST its data. It names the oldest rows."""

    as_admin = RequestFactory().get("/")
    as_admin.user = User(is_superuser=True)

    def row_of(label):
        model = apps.get_model(label)
        listing = admin.site._registry.get(model)
        rows = listing.get_queryset(as_admin) if listing else model.objects
        return rows.order_by("-pk" if newest else "pk")[0].pk

    for name, page in PAGES.items():
        arguments = [row_of(each) if isinstance(each, str) else each for each in page.arguments]
        address = reverse(name, args=arguments)
        yield from [(page.who, address, None), (page.who, address, {"format": "sft"})]
    for name, model in MODELS.items():
        row = row_of(name)
        at = {
            form: reverse(admin_name(name, form), args=[row] * (form in FORMS[2:]))
            for form in FORMS
        }
        yield from [(model.view, at[form], None) for form in ("changelist", "change", "history")]
        yield from [(model.add, at["add"], None), (model.add, at["add"], {})]
        yield from [(model.delete, at["delete"], None), (model.delete, at["delete"], {"post": 1})]
        yield model.change, at["change"], {}
        for action, who in model.actions.items():
            yield who, at["changelist"], {"action": action, "_selected_action": row}
        for button, who in model.buttons.items():
            form, data = button.split()
            yield who, at[form], dict(parse_qsl(data))


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
