"""Serves a dashboard, or one of its tables as CSV."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from django.http import Http404, HttpRequest, HttpResponseBase

from backoffice.pages import render_page
from backoffice.spreadsheets import csv_response
from dashboards.blocks import Block, Chart, Point, Summary, Table
from dashboards.filters import Scene, SliceForm
from dashboards.links import query
from jobs import audit


@dataclass(frozen=True)
class Dashboard:
    title: str
    blocks: Callable[[Scene], Iterator[Block]]
    form: type[SliceForm] = SliceForm
    spreadsheet: Callable[[Scene], tuple[list[str], Iterator[list[Any]]]] | None = None
    """For a download that holds more than the page."""

    def view(self, request: HttpRequest) -> HttpResponseBase:
        form = self.form(request.GET)
        if not form.is_valid():
            return render_page(request, "dashboards/page.html", self.title, form=form, status=400)
        data = form.cleaned_data
        options = {name: data[name] for name in data if name not in SliceForm.base_fields}
        scene = Scene(form.part, data["since"], data["until"], options)
        if name := request.GET.get("csv"):
            return self._download(request, scene, name)
        blocks = [*_other_dates(request.path, scene), *self.blocks(scene)]
        return render_page(
            request,
            "dashboards/page.html",
            self.title,
            form=form,
            blocks=blocks,
            has_charts=any(isinstance(block, Chart) for block in blocks),
        )

    def _download(self, request: HttpRequest, scene: Scene, name: str) -> HttpResponseBase:
        if self.spreadsheet:
            audit.record(request.user, "exported", "a search", f"{scene.since} to {scene.until}")
            return csv_response("turns", *self.spreadsheet(scene))
        for block in self.blocks(scene):
            if isinstance(block, Table) and block.name == name:
                return csv_response(name, *block.spreadsheet())
        raise Http404("This page has no such table.")


def _other_dates(path: str, scene: Scene) -> Iterator[Summary]:
    """The dates stay when another agent is chosen, and it may have no turns in them."""
    if latest := scene.latest_day_elsewhere:
        text = f"No turns are in these dates. The latest are from {latest:%-d %B %Y}."
        there = query(scene.narrowed(since=None, until=None), until=latest)
        yield Summary("", [Point(text, f"{path}?{there}", "Go there", "warn")])
