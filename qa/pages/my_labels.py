"""A reviewer's own labels, to find one again and correct it."""

from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse

from backoffice.pages import page, render_page
from detection_logs.models import Label
from grounding.fields import storable
from grounding.text.words import with_either_apostrophe

PER_PAGE = 50
SEARCHED = ("call__key", "turn__text", "note", "correction")


@page("qa.review")
def my_labels(request: HttpRequest) -> HttpResponse:
    own = Label.objects.filter(reviewer=request.user.get_username(), withdrawn=False)
    revised = own.filter(turn=OuterRef("turn"), pk__gt=OuterRef("pk"))
    labels = own.filter(turn__isnull=False).exclude(Exists(revised))
    words = storable(request.GET.get("words", ""))[:200]
    for word in words.split():
        spellings = with_either_apostrophe(word)
        holding = ((f"{name}__icontains", each) for name in SEARCHED for each in spellings)
        labels = labels.filter(Q(*holding, _connector=Q.OR))
    labels = labels.select_related("turn", "call__agent").order_by("-received_at")
    listed = Paginator(labels.defer("call__own_prompt", "call__variables"), PER_PAGE)
    shown = listed.get_page(request.GET.get("page"))
    return render_page(request, "qa/my_labels.html", "My labels", labels=shown, words=words)
