"""The training page, and the page of each dataset and comparison."""

from collections.abc import Callable

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from backoffice import audit
from backoffice.jobs.kinds import JobError
from backoffice.pages import page, render_page
from detection_logs.models import Agent
from training.comparisons import promotion
from training.comparisons.sample import sample_rates
from training.comparisons.status import status_of
from training.curves import HEIGHT, WIDTH, curves_of, learning_curve
from training.datasets import card, storage
from training.datasets.recipe import Split
from training.learning.likely_misses import suspects_of
from training.models import Comparison, Dataset, Promotion, Run

SHOWN = 20
CASES_SHOWN = 100


@page("training.view_dataset")
def overview(request: HttpRequest) -> HttpResponse:
    runs = Run.objects.select_related("dataset", "detector", "agent").order_by("-pk")[:SHOWN]
    comparisons = Comparison.objects.select_related("challenger", "incumbent", "agent")
    promotions = Promotion.objects.select_related(
        "agent", "comparison__challenger", "comparison__incumbent"
    )
    return render_page(
        request,
        "training/overview.html",
        "Training",
        datasets=Dataset.objects.order_by("-pk")[:SHOWN],
        proposals=promotion.proposals(),
        runs=[(run, curves_of(run.curve), learning_curve(run.report)) for run in runs],
        chart=f"-2 -2 {WIDTH + 4} {HEIGHT + 4}",
        comparisons=comparisons.defer("sample").order_by("-pk")[:SHOWN],
        can_roll_back=Agent.objects.filter(
            pk__in=promotions.filter(rolled_back_at=None).values("agent")
        ),
        promotions=promotions.defer("comparison__sample")
        .prefetch_related("comparison__challenger__runs")
        .order_by("agent__name", "pk"),
    )


@page("qa.review")
def likely_misses(request: HttpRequest) -> HttpResponse:
    agents = list(Agent.objects.order_by("name"))
    named = [agent for agent in agents if agent.name == request.GET.get("agent", agent.name)]
    if agents and not named:
        raise Http404
    return render_page(
        request,
        "training/likely_misses.html",
        "Likely misses",
        agents=agents,
        agent=named[0] if named else None,
        suspects=suspects_of(named[0]) if named else None,
    )


@page("training.view_dataset")
def dataset(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Dataset, pk=pk)
    manifest = found.manifest
    return render_page(
        request,
        "training/dataset.html",
        str(found),
        dataset=found,
        splits=[(s, manifest["splits"][s], manifest["files"][s.file]) for s in Split],
        left_out=card.left_out(manifest),
        warnings=list(card.warnings(manifest)),
    )


@page("training.download_dataset")
def download(request: HttpRequest, pk: int) -> HttpResponseBase:
    found = get_object_or_404(Dataset, pk=pk)
    try:
        storage.check_available(found)
    except JobError as error:
        messages.error(request, str(error))
        return redirect(found)
    audit.record(request.user, "downloaded dataset", found)
    return StreamingHttpResponse(
        storage.as_zip(found),
        content_type="application/zip",
        headers={"Content-Disposition": f'attachment; filename="dataset-{pk}-{found.format}.zip"'},
    )


@page("training.view_dataset")
def comparison(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Comparison, pk=pk)
    status, run = status_of(found), found.challenger.runs.last()
    return render_page(
        request,
        "training/comparison.html",
        str(found),
        so_far=status,
        changed=status.changed[:CASES_SHOWN],
        promotions=Promotion.objects.filter(comparison=found, rolled_back_at=None),
        agents=promotion.waiting_on(found),
        sample=sample_rates(found),
        run=run,
        curve=run and learning_curve(run.report),
    )


@page("training.promote")
@require_POST
def request_reviews(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Comparison, pk=pk)
    status_of(found).request_reviews()
    messages.success(request, "Reviewers are served those turns first.")
    return redirect(found)


@page("training.promote")
@require_POST
def promote(request: HttpRequest, pk: int, agent: int) -> HttpResponse:
    challenger = get_object_or_404(Comparison, pk=pk).challenger
    return _switch(request, agent, lambda found: promotion.promote(challenger, found, request.user))


@page("training.promote")
@require_POST
def roll_back(request: HttpRequest, agent: int) -> HttpResponse:
    return _switch(request, agent, lambda found: promotion.roll_back(found, request.user))


def _switch(request: HttpRequest, pk: int, change: Callable[[Agent], object]) -> HttpResponse:
    agent = get_object_or_404(Agent, pk=pk)
    try:
        change(agent)
    except JobError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, f"{promotion.incumbent_of(agent)} is now the default of {agent}.")
    return redirect("training:overview")
