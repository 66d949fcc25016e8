import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import reverse

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "misspoke.settings")

application = get_wsgi_application()
reverse("healthz")  # Import every view now, and not while the first request waits.
gc.freeze()  # Or each full collection would walk all the modules, while requests wait.
