"""The sidebar. A user sees the entries that they may open."""

from typing import Any, NamedTuple

from django.http import HttpRequest
from django.urls import reverse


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
        dashboard("Detector", "target", "detector"),
        dashboard("Review progress", "fact_check", "review"),
        dashboard("Ingest health", "input", "ingest"),
        dashboard("Search", "search", "search"),
        listing("Alerts", "notifications", "dashboards.alert"),
    ],
    "Review": [
        Entry("Review turns", "rate_review", "qa:review", "qa.review"),
        listing("Disputes", "gavel", "qa.dispute"),
        listing("Reviewed turns", "checklist", "qa.finallabel"),
        Entry("Void labels", "block", "qa:void", "qa.rule"),
        listing("Queues", "format_list_numbered", "qa.queue"),
    ],
    "Improve": [
        listing("Patterns", "edit_note", "instructions.pattern"),
        listing("Findings", "fact_check", "knowledge.finding"),
        listing("Expected questions", "quiz", "knowledge.expectedquestion"),
        Entry("Training", "model_training", "training:overview", "training.view_dataset"),
    ],
    "Data": [
        listing("Calls", "call", "detection_logs.call"),
        Entry("Upload", "upload", "importers:upload", "importers.upload"),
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
        listing("API keys", "key", "detection_logs.apikey"),
        listing("Masked patterns", "password", "detection_logs.maskpattern"),
        listing("Users", "group", "auth.user"),
        listing("Audit log", "history", "backoffice.auditentry"),
    ],
}


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    sections = []
    for title, entries in SECTIONS.items():
        items = [
            {"title": entry.title, "icon": entry.icon, "link": reverse(entry.page)}
            for entry in entries
            if request.user.has_perm(entry.permission)
        ]
        if items:
            sections.append({"title": title, "items": items})
    return sections
