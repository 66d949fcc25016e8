"""Serves a dashboard, or one of its tables as CSV."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect

from backoffice import audit
from backoffice.pages import render_page
from backoffice.spreadsheets import csv_response
from dashboards.blocks import Block, Chart, Point, Summary, Table
from dashboards.filters import DashboardContext, SliceForm
from dashboards.links import link, query

Download = Callable[[DashboardContext], tuple[list[str], Iterator[list[Any]]]]


@dataclass(frozen=True)
class Dashboard:
    title: str
    blocks: Callable[[DashboardContext], Iterator[Block]]
    form: type[SliceForm] = SliceForm
    downloads: Mapping[str, Download] = field(default_factory=dict)
    """By name, those that hold more than the page."""
    shows_shadows: bool = False

    def view(self, request: HttpRequest) -> HttpResponseBase:
        form = self.form(request.GET)
        if not form.is_valid():
            return render_page(request, "dashboards/page.html", self.title, form=form, status=400)
        data = form.cleaned_data
        options = {name: data[name] for name in data if name not in SliceForm.base_fields}
        context = DashboardContext(form.part, data["since"], data["until"], options)
        if context.is_of_shadow and "judged_by" in options:
            return redirect(
                context.turns(**options | {"judged_by": data["detector"]}, detector=None)
            )
        if name := request.GET.get("csv"):
            return self._download(request, context, name)
        if context.is_of_shadow and not self.shows_shadows:
            blocks: list[Block] = [_shadow(context)]
        else:
            blocks = [*_other_turns(request.path, context), *self.blocks(context)]
        return render_page(
            request,
            "dashboards/page.html",
            self.title,
            form=form,
            blocks=blocks,
            has_charts=any(isinstance(block, Chart) for block in blocks),
        )

    def _download(
        self, request: HttpRequest, context: DashboardContext, name: str
    ) -> HttpResponseBase:
        if name in self.downloads:
            dates = f"{context.since} to {context.until}"
            audit.record(request.user, "exported", "a search", dates)
            return csv_response(name, *self.downloads[name](context))
        for block in self.blocks(context):
            if isinstance(block, Table) and block.name == name:
                return csv_response(name, *block.spreadsheet())
        raise Http404("This page has no such table.")


def _shadow(context: DashboardContext) -> Summary:
    text = (
        f"{context.part.detector} was not live on these turns, so it changed nothing for callers."
    )
    return Summary("", [Point(text, link("detector", context.part), "See how well it would do")])


def _other_turns(path: str, context: DashboardContext) -> Iterator[Summary]:
    """The rest of the filter stays when another agent is chosen, and may leave it no turns."""
    if not context.is_filtered_out:
        return
    if latest := context.all_days[1]:
        text = f"No turns are in these dates. The latest are from {latest:%-d %B %Y}."
        there = query(context.narrowed(since=None, until=None), until=latest)
        yield Summary("", [Point(text, f"{path}?{there}", "Go there", "warn")])
    else:
        yield Summary("", [Point("No turns match this filter.", path, "Clear it", "warn")])
