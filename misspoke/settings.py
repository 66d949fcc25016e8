"""The one settings file. Everything comes from the environment, and the defaults are safe."""

import gc
from importlib.util import find_spec
from os import environ
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from django.templatetags.static import static
from kombu import Exchange, Queue

from misspoke.environment import group_roles
from misspoke.home import SIMULATED_MARK, home_folder, secret_key

gc.set_threshold(50_000)  # Starting, and a batch of calls, make many objects and little garbage.

HOME = home_folder()
SECRET_KEY = environ.get("MISSPOKE_SECRET_KEY") or secret_key(HOME)
DEBUG = False

# Where people reach the service. An https address turns on all that production needs.
PUBLIC_URL = environ.get("MISSPOKE_URL", "").rstrip("/")
ALLOWED_HOSTS = [urlsplit(PUBLIC_URL).hostname, "localhost", "127.0.0.1"] if PUBLIC_URL else ["*"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
if PUBLIC_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "misspoke",
    "unfold.apps.BasicAppConfig",
    "backoffice.apps.SiteConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_celery_beat",
    "ninja",
    "backoffice",
    "backoffice.jobs",
    "detection_logs",
    "detection_logs.documents",
    "detection_logs.importers",
    "detection_logs.detectors",
    "detection_logs.privacy",
    "qa",
    "knowledge",
    "instructions",
    "training",
    "dashboards",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "backoffice.middleware.content_security_policy",
    "detection_logs.time_zone.stored_zone_middleware",
    "detection_logs.access.limits.LimitMiddleware",
    "detection_logs.refusals.count_refused_requests",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
CSRF_FAILURE_VIEW = "backoffice.errors.stale_form"
ROOT_URLCONF = "misspoke.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

EMBEDDED_DATABASE = not environ.get("DATABASE_URL")
EMBEDDED: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": HOME / "misspoke.sqlite3",
    "OPTIONS": {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
    },
}
DATABASES: dict[str, Any] = {"default": EMBEDDED}
if not EMBEDDED_DATABASE:
    DATABASES["default"] = dj_database_url.config(conn_health_checks=True)
    if DATABASES["default"]["ENGINE"] == "django.db.backends.postgresql":
        DATABASES["default"]["ENGINE"] = "misspoke.postgres"
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
DATABASES["default"]["CONN_MAX_AGE"] = 600
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# A command stores the wanted zone. Each process then replaces TIME_ZONE with the stored one.
WANTED_TIME_ZONE = environ.get("MISSPOKE_TIME_ZONE", "")
TIME_ZONE = WANTED_TIME_ZONE or "UTC"
try:
    ZoneInfo(TIME_ZONE)
except (KeyError, OSError, ValueError):
    raise ImproperlyConfigured(
        f"MISSPOKE_TIME_ZONE is {TIME_ZONE!r}. Give a zone such as America/Chicago."
    ) from None
USE_I18N = False

AUTHENTICATION_BACKENDS = ["detection_logs.access.limits.LimitedBackend"]
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
OIDC_ISSUER = environ.get("MISSPOKE_OIDC_ISSUER", "").rstrip("/")
OIDC_CLIENT_ID = environ.get("MISSPOKE_OIDC_CLIENT_ID", "")
OIDC_CLIENT_SECRET = environ.get("MISSPOKE_OIDC_CLIENT_SECRET", "")
OIDC_GROUPS = group_roles(environ.get("MISSPOKE_OIDC_GROUPS", ""))
OIDC_GROUPS_CLAIM = environ.get("MISSPOKE_OIDC_GROUPS_CLAIM") or "groups"
if OIDC_ISSUER and not (OIDC_CLIENT_ID and OIDC_GROUPS):
    raise ImproperlyConfigured(
        "MISSPOKE_OIDC_ISSUER needs MISSPOKE_OIDC_CLIENT_ID and MISSPOKE_OIDC_GROUPS beside it."
    )
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
]

# Static files are served from the installed packages, so there is nothing to collect.
STATIC_URL = "/static/"
STATICFILES_DIRS = [("plotly", Path(str(find_spec("plotly").origin)).parent / "package_data")]  # type: ignore[union-attr]
WHITENOISE_USE_FINDERS = True

# Datasets go to the local disk, or to S3. boto3 reads its own AWS_* variables.
MEDIA_ROOT = HOME / "files"
FILES: dict[str, Any] = {"BACKEND": "django.core.files.storage.FileSystemStorage"}
if bucket := environ.get("MISSPOKE_S3_BUCKET"):
    FILES = {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {"bucket_name": bucket, "location": "misspoke", "max_memory_size": 2**23},
    }
STORAGES = {
    "default": FILES,
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
TRAIN_AFTER_LABELS = int(environ.get("MISSPOKE_TRAIN_AFTER_LABELS", 200))
EXPORT_AFTER_LABELS = int(environ.get("MISSPOKE_EXPORT_AFTER_LABELS", 200))

EMBEDDED_WORKER = not environ.get("CELERY_BROKER_URL")
CELERY_BROKER_URL = environ.get("CELERY_BROKER_URL") or f"sqla+sqlite:///{HOME / 'broker.sqlite3'}"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
if CELERY_BROKER_URL.startswith(("amqp", "pyamqp")):
    # RabbitMQ cuts off a worker that holds a message unacknowledged for 30 minutes, as the one
    # behind a long job would be. The job's row is the truth, so no message needs an answer.
    CELERY_TASK_QUEUES = [Queue(n, Exchange(n), n, no_ack=True) for n in ("celery", "long")]
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_BEAT_SCHEDULER = "django_celery_beat.schedulers:DatabaseScheduler"
JOB_LEASE_SECONDS = float(environ.get("MISSPOKE_JOB_LEASE_SECONDS", 60))
CELERY_BEAT_SCHEDULE = {"Sweep": {"task": "jobs.sweep", "schedule": JOB_LEASE_SECONDS / 2}}

EMAIL_HOST = environ.get("EMAIL_HOST", "localhost")
EMAIL_PORT = int(environ.get("EMAIL_PORT", 25))
EMAIL_HOST_USER = environ.get("EMAIL_HOST_USER", "")
EMAIL_HOST_PASSWORD = environ.get("EMAIL_HOST_PASSWORD", "")
EMAIL_USE_SSL = EMAIL_PORT == 465
EMAIL_USE_TLS = bool(EMAIL_HOST_USER) and not EMAIL_USE_SSL
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = environ.get("EMAIL_FROM", "misspoke@localhost")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "misspoke.logs.Formatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}

SIMULATED = EMBEDDED_DATABASE and (HOME / SIMULATED_MARK).exists()

# After the login a user lands on the first of these pages that they may see.
FIRST_PAGES = [("dashboards.view_dashboards", "dashboards:home"), ("qa.review", "qa:review")]
UNFOLD = {
    "SITE_TITLE": "Misspoke",
    "SITE_HEADER": "Misspoke",
    "SITE_SYMBOL": "record_voice_over",
    "SITE_URL": None,
    "SITE_FAVICONS": [{"rel": "icon", "href": lambda request: static("backoffice/icon.svg")}],
    "ENVIRONMENT": ["Simulated data", "warning"] if SIMULATED else None,
    "STYLES": [lambda request: static("backoffice/page.css")],
    "SCRIPTS": [lambda request: static("backoffice/page.js")],
    "SIDEBAR": {"navigation": "misspoke.navigation.sidebar"},
}


# Each may list several secrets with commas, for more workspaces or while one is being replaced.
WEBHOOK_SECRETS = {
    platform: environ.get(f"MISSPOKE_{platform.upper()}_SECRET", "").replace(",", " ").split()
    for platform in ("vapi", "retell", "elevenlabs")
}
# Which end of an OpenTelemetry evaluation's score is a hallucination: "judge=high,ragas=low".
OTLP_SCORES = {
    name.strip(): end.strip()
    for name, _, end in (
        pair.rpartition("=") for pair in environ.get("MISSPOKE_OTLP_SCORES", "").split(",")
    )
}
