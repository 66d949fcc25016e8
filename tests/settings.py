"""The product's settings, in a throwaway home. DATABASE_URL picks the database."""

import atexit
import os
import shutil
import tempfile

os.environ["MISSPOKE_HOME"] = tempfile.mkdtemp(prefix="misspoke-test-")
atexit.register(shutil.rmtree, os.environ["MISSPOKE_HOME"], ignore_errors=True)
for name in ("CELERY_BROKER_URL", "MISSPOKE_LLM_MODEL", "MISSPOKE_TIME_ZONE", "MISSPOKE_URL"):
    os.environ.pop(name, None)

from misspoke.settings import *  # noqa: E402, F403
from misspoke.settings import DATABASES, EMBEDDED_DATABASE, HOME  # noqa: E402

if EMBEDDED_DATABASE:  # A file, so that threads and the live server have connections of their own.
    DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}
DATABASES["default"]["CONN_MAX_AGE"] = 0
CELERY_BROKER_URL = "memory://"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
