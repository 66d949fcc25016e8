from django.urls import path

from backoffice.pages import page
from dashboards.pages import detector, ingest, overview, review, search
from dashboards.turn_search import SearchForm
from dashboards.views import Dashboard

DASHBOARDS = {
    "overview": Dashboard("Overview", overview.blocks),
    "detector": Dashboard("Detector", detector.blocks, detector.Form),
    "review": Dashboard("Review progress", review.blocks),
    "ingest": Dashboard("Ingest health", ingest.blocks),
    "search": Dashboard("Search", search.blocks, SearchForm, search.spreadsheet),
}

app_name = "dashboards"
urlpatterns = [
    path(f"dashboard/{name}/", page("dashboards.view_dashboards")(dashboard.view), name=name)
    for name, dashboard in DASHBOARDS.items()
]
