from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from misspoke.api import api
from misspoke.monitoring import healthz, metrics

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics),
    path("api/v1/", api.urls),
    path("admin/", include("detection_logs.importers.urls")),
    path("admin/", include("detection_logs.privacy.urls")),
    path("admin/", include("qa.urls")),
    path("admin/", include("training.urls")),
    path("admin/", include("dashboards.urls")),
    path("admin/", admin.site.urls),
]
