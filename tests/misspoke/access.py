"""Who may do what. A test fails while any URL, action or kind of job is missing from here."""

from typing import NamedTuple

REVIEWER, LEAD, OPS, CLIENT, NO_GROUP = "ana", "lee", "olu", "kit", "nobody"
ADMINS = frozenset({"admin"})
LEADS, OPERATORS = ADMINS | {LEAD}, ADMINS | {OPS}
LABELLERS, STAFF = LEADS | {REVIEWER}, LEADS | OPERATORS
TEAM = STAFF | {REVIEWER}
READERS, EVERYONE = STAFF | {CLIENT}, TEAM | {CLIENT}
LOGGED_IN = EVERYONE | {NO_GROUP}
NOBODY = frozenset()


class Page(NamedTuple):
    """A GET and a POST. `arguments` are the models whose rows its address names, or values."""

    who: frozenset
    arguments: tuple = ()


class Model(NamedTuple):
    """An admin's list, forms and actions. `buttons` are posts to the list or a row's page."""

    view: frozenset
    add: frozenset = NOBODY
    change: frozenset = NOBODY
    delete: frozenset = NOBODY
    actions: dict = {}
    buttons: dict = {}


CALL, COMPARISON, AGENT = "detection_logs.call", "training.comparison", "detection_logs.agent"
PAGES = {
    "importers:upload": Page(STAFF),
    "importers:recording": Page(EVERYONE, (CALL,)),
    "privacy:erase": Page(OPERATORS),
    "qa:review": Page(LABELLERS),
    "qa:draw": Page(LEADS),
    "qa:my_labels": Page(LABELLERS),
    "dashboards:home": Page(READERS),
    "dashboards:first_steps": Page(READERS),
    "dashboards:todo": Page(READERS),
    "dashboards:exports": Page(READERS),
    "dashboards:table": Page(STAFF, ("dashboards.storedtable",)),
    "qa:void": Page(LEADS),
    "qa:call": Page(EVERYONE, (CALL,)),
    "qa:documents": Page(EVERYONE, (CALL,)),
    "qa:turn": Page(LABELLERS, (CALL, 1)),
    "instructions:gate": Page(STAFF),
    "instructions:gate_run": Page(STAFF, ("instructions.gaterun",)),
    "training:overview": Page(STAFF),
    "training:likely_misses": Page(LABELLERS),
    "training:dataset": Page(STAFF, ("training.dataset",)),
    "training:download": Page(LEADS, ("training.dataset",)),
    "training:comparison": Page(STAFF, (COMPARISON,)),
    "training:request_reviews": Page(LEADS, (COMPARISON,)),
    "training:promote": Page(LEADS, (COMPARISON, AGENT)),
    "training:roll_back": Page(LEADS, (AGENT,)),
    "dashboards:overview": Page(READERS),
    "dashboards:detector": Page(READERS),
    "dashboards:review": Page(READERS),
    "dashboards:ingest": Page(READERS),
    "dashboards:search": Page(READERS),
    "admin:index": Page(LOGGED_IN),
    "admin:search": Page(LOGGED_IN),
    "admin:jsi18n": Page(LOGGED_IN),
    "admin:password_change": Page(LOGGED_IN),
    "admin:password_change_done": Page(LOGGED_IN),
    "admin:auth_user_password_change": Page(ADMINS, ("auth.user",)),
}

MODELS = {
    "auth.user": Model(ADMINS, ADMINS, ADMINS, ADMINS, {"delete_selected": ADMINS}),
    "auth.group": Model(ADMINS, ADMINS, ADMINS, ADMINS, {"delete_selected": ADMINS}),
    "jobs.job": Model(STAFF, add=STAFF, actions={"retry": STAFF, "cancel": STAFF}),
    "backoffice.auditentry": Model(ADMINS),
    "django_celery_beat.periodictask": Model(OPERATORS, change=OPERATORS),
    AGENT: Model(STAFF, add=OPERATORS, change=STAFF),
    "detection_logs.detector": Model(STAFF, add=ADMINS, change=OPERATORS),
    "detection_logs.prompt": Model(STAFF, add=OPERATORS),
    CALL: Model(EVERYONE, change=EVERYONE),  # Its form only leads to the call's page.
    "detection_logs.apikey": Model(ADMINS, add=ADMINS, actions={"revoke": ADMINS}),
    "detection_logs.maskpattern": Model(ADMINS, ADMINS, ADMINS, ADMINS),
    "documents.document": Model(EVERYONE, add=STAFF, change=STAFF, actions={"remove": STAFF}),
    "importers.payload": Model(
        OPERATORS, change=OPERATORS, delete=OPERATORS, actions={"replay": OPERATORS}
    ),
    "importers.connection": Model(ADMINS, ADMINS, ADMINS, ADMINS, {"pull_now": ADMINS}),
    "judging.llmusage": Model(OPERATORS),
    "qa.queue": Model(STAFF),
    "qa.finallabel": Model(STAFF, actions={"mark_known": LEADS, "unmark_known": LEADS}),
    "qa.dispute": Model(LEADS),
    "knowledge.finding": Model(
        READERS,
        change=READERS,  # Without a button, a post only shows the page.
        actions={"confirm": STAFF, "dismiss": STAFF},
        buttons={
            "changelist audit_now=1": STAFF,
            "changelist export=1": READERS,
            "change state=dismissed": STAFF,
        },
    ),
    "knowledge.expectedquestion": Model(STAFF, STAFF, STAFF, STAFF),
    "instructions.pattern": Model(
        READERS,
        change=STAFF,
        actions={"merge": STAFF, "dismiss": STAFF},
        buttons={"changelist suggest_now=1": STAFF, "change do=redraft": STAFF},
    ),
    "dashboards.alert": Model(READERS, change=STAFF, buttons={"change acknowledge=1": STAFF}),
    "dashboards.delivery": Model(STAFF, STAFF, STAFF, STAFF),
    "dashboards.channel": Model(ADMINS, ADMINS, ADMINS, ADMINS, {}, {"changelist test=0": ADMINS}),
}

# Who may start, repeat and cancel each kind, and arguments that it takes.
DAY = "2026-12-01"
JOBS = {
    "draw": (LEADS, {}),
    "declare_sample": (LEADS, {"agent": "hotel", "since": DAY, "until": DAY, "within_classes": 0}),
    "export": (LEADS, {"recipe": {"format": "sft"}}),
    "train": (LEADS, {"run": 1}),
    "train_and_test": (LEADS, {}),
    "compare": (LEADS, {"challenger": "judge@1"}),
    "suggest": (STAFF, {}),
    "replay": (STAFF, {"rewrite": 1}),
    "gate": (STAFF, {"run": 1}),
    "audit": (STAFF, {}),
    "follow_defaults": (STAFF, {"agent_id": 1, "since": f"{DAY}T00:00:00Z"}),
    "detect": (OPERATORS, {"detector": "facts"}),
    "judge_new_calls": (OPERATORS, {}),
    "retention": (OPERATORS, {}),
    "daily_draw": (OPERATORS, {}),
    "export_when_due": (OPERATORS, {}),
    "retrain_when_due": (OPERATORS, {}),
    "rates": (OPERATORS, {}),
    "alerts": (OPERATORS, {}),
    "export_turns": (STAFF, {}),
    "deliveries": (OPERATORS, {}),
    "pull": (ADMINS, {"connection": 1}),
    "keep_up": (OPERATORS, {}),
    "tidy": (OPERATORS, {}),
    "expire_payloads": (OPERATORS, {}),
    "expire_llm_replies": (OPERATORS, {}),
}

LISTS = ("agents", "calls", "turns", "labels", "patterns", "findings", "alerts")
# The scopes that a key needs. No login opens these.
ROUTES = {
    "POST /api/v1/calls": "ingest",
    "POST /api/v1/verdicts": "ingest",
    "POST /api/v1/prompts": "ingest",
    "POST /api/v1/documents": "ingest",
    "DELETE /api/v1/documents/{id}": "ingest",
    "POST /api/v1/webhooks/{platform}": "ingest",
    "POST /api/v1/traces": "ingest",
    "POST /api/v1/logs": "ingest",
    "POST /api/v1/erasures": "ingest review",
    "POST /api/v1/labels": "review",
    "POST /api/v1/queue/next": "review",
    "POST /api/v1/queue/skip": "review",
    "GET /api/v1/calls/{id}": "read",
    "GET /api/v1/documents/{id}": "read",
    "GET /api/v1/rates": "read",
    "GET /api/v1/prompt": "read",
    **{f"GET /api/v1/{things}": "read" for things in LISTS},
    "GET /metrics": "read",
}

# These show no data of their own: they are public, redirect, or go by a model's rights above.
HARMLESS = {
    "root",
    "healthz",
    "no_such_route",
    "sso:begin",
    "sso:finish",
    "admin:login",
    "admin:logout",
    "admin:app_list",
    "admin:autocomplete",
    "admin:view_on_site",
}
