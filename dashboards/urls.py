from django.urls import path

from backoffice.pages import page
from dashboards.pages import detector, exports, first_steps, ingest, overview, review, search, todo
from dashboards.search.filters import SearchForm
from dashboards.views import Dashboard

DASHBOARDS = {
    "overview": Dashboard("Overview", overview.blocks),
    "detector": Dashboard("Detector", detector.blocks, detector.Form, shows_shadows=True),
    "review": Dashboard("Review progress", review.blocks),
    "ingest": Dashboard("Ingest health", ingest.blocks),
    "search": Dashboard(
        "Search",
        search.blocks,
        SearchForm,
        {"turns": search.turns_sheet, "callers": search.callers_sheet},
    ),
}

app_name = "dashboards"
for_staff = page("dashboards.view_dashboards")
urlpatterns = [
    path("home/", for_staff(first_steps.home), name="home"),
    path("first-steps/", for_staff(first_steps.first_steps_page), name="first_steps"),
    path("todo/", for_staff(todo.todo_page), name="todo"),
    path("reports/", for_staff(exports.exports_page), name="exports"),
    path("tables/<int:pk>/", page("dashboards.export_turns")(exports.download_table), name="table"),
    *(path(f"dashboard/{n}/", for_staff(each.view), name=n) for n, each in DASHBOARDS.items()),
]
