from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from misspoke.api import api, no_such_route
from misspoke.health import healthz, metrics

handler403, handler404 = "backoffice.errors.forbidden", "backoffice.errors.not_found"
urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index"), name="root"),
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("api/v1/", api.urls),
    path("api/<path:route>", no_such_route, name="no_such_route"),
    path("admin/", include("detection_logs.access.urls")),
    path("admin/", include("detection_logs.importers.urls")),
    path("admin/", include("detection_logs.privacy.urls")),
    path("admin/", include("qa.urls")),
    path("admin/", include("instructions.urls")),
    path("admin/", include("training.urls")),
    path("admin/", include("dashboards.urls")),
    path("admin/", admin.site.urls),
]
