"""The sidebar. A user sees the entries that they may open."""

from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.http import HttpRequest
from django.urls import reverse

DASHBOARD = "/dashboard/"
FILTERS = ("agent", "detector", "prompt", "since", "until")


class Entry(NamedTuple):
    title: str
    icon: str
    page: str
    permission: str


def listing(title: str, icon: str, model: str) -> Entry:
    app, name = model.split(".")
    return Entry(title, icon, f"admin:{app}_{name}_changelist", f"{app}.view_{name}")


def dashboard(title: str, icon: str, name: str) -> Entry:
    return Entry(title, icon, f"dashboards:{name}", "dashboards.view_dashboards")


SECTIONS: dict[str, list[Entry]] = {
    "Dashboards": [
        dashboard("Overview", "monitoring", "overview"),
        dashboard("To do", "checklist", "todo"),
        dashboard("Detector", "target", "detector"),
        dashboard("Review progress", "fact_check", "review"),
        dashboard("Ingest health", "input", "ingest"),
        dashboard("Search", "search", "search"),
        dashboard("Reports", "summarize", "exports"),
        listing("Alerts", "notifications", "dashboards.alert"),
        Entry("First steps", "flag", "dashboards:first_steps", "importers.upload"),
    ],
    "Review": [
        Entry("Review turns", "rate_review", "qa:review", "qa.review"),
        Entry("Likely misses", "troubleshoot", "training:likely_misses", "qa.review"),
        Entry("My labels", "history_edu", "qa:my_labels", "qa.review"),
        Entry("Draw", "casino", "qa:draw", "qa.rule"),
        listing("Disputes", "gavel", "qa.dispute"),
        listing("Reviewed turns", "checklist", "qa.finallabel"),
        Entry("Void labels", "block", "qa:void", "qa.rule"),
        listing("Queues", "format_list_numbered", "qa.queue"),
    ],
    "Improve": [
        listing("Patterns", "edit_note", "instructions.pattern"),
        Entry("Release gate", "verified", "instructions:gate", "instructions.change_pattern"),
        listing("Findings", "fact_check", "knowledge.finding"),
        listing("Expected questions", "quiz", "knowledge.expectedquestion"),
        Entry("Training", "model_training", "training:overview", "training.view_dataset"),
    ],
    "Data": [
        listing("Calls", "call", "detection_logs.call"),
        Entry("Upload", "upload", "importers:upload", "importers.upload"),
        listing("Connections", "cable", "importers.connection"),
        listing("Agents", "support_agent", "detection_logs.agent"),
        listing("Prompts", "description", "detection_logs.prompt"),
        listing("Documents", "menu_book", "documents.document"),
        listing("Detectors", "radar", "detection_logs.detector"),
        listing("Kept payloads", "replay", "importers.payload"),
        Entry("Erase calls", "delete_forever", "privacy:erase", "privacy.erase"),
    ],
    "Service": [
        listing("Jobs", "manufacturing", "jobs.job"),
        listing("Schedule", "schedule", "django_celery_beat.periodictask"),
        listing("LLM requests", "payments", "judging.llmusage"),
        listing("Alert channels", "send", "dashboards.channel"),
        listing("Deliveries", "outgoing_mail", "dashboards.delivery"),
        listing("API keys", "key", "detection_logs.apikey"),
        listing("Masked patterns", "password", "detection_logs.maskpattern"),
        listing("Users", "group", "auth.user"),
        listing("Audit log", "history", "backoffice.auditentry"),
    ],
}


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    sections = []
    for title, entries in SECTIONS.items():
        own = [entry for entry in entries if request.user.has_perm(entry.permission)]
        if own:
            sections.append({"title": title, "items": [_item(each, request) for each in own]})
    return sections


def _item(entry: Entry, request: HttpRequest) -> dict[str, Any]:
    """A dashboard's filter goes along to the next dashboard."""
    path, carried = reverse(entry.page), {}
    if DASHBOARD in path and DASHBOARD in request.path:
        carried = {name: request.GET[name] for name in FILTERS if request.GET.get(name)}
    # The review page's address begins those of its neighbours.
    active = request.path == path if entry.page == "qa:review" else request.path.startswith(path)
    link = f"{path}?{urlencode(carried)}" if carried else path
    return {"title": entry.title, "icon": entry.icon, "link": link, "active": active}
