"""Pages that cannot be shown still have the sidebar, and say what to do."""

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse

from backoffice.pages import render_page

MAX_NAMED = 5


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    if reason := str(exception):
        return _explain(request, "Not now", reason, 403)
    return _explain(request, "Not for your group", f"Your group may not do this. {_ask()}", 403)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    advice = "There is nothing at this address. Check the link, or choose a page from the menu."
    return _explain(request, "Not found", advice, 404)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    advice = "Nothing was saved, since your login changed. Go back, reload the page and try again."
    return _explain(request, "The form has expired", advice, 403)


def no_group(request: HttpRequest) -> HttpResponse:
    advice = f"You are in no group yet, so there is nothing that you may see. {_ask()}"
    return _explain(request, "Welcome", advice, 200)


def _ask() -> str:
    admins = User.objects.filter(is_superuser=True, is_active=True).order_by("pk")[:MAX_NAMED]
    names = " or ".join(f"{user} ({user.email})" if user.email else str(user) for user in admins)
    return f"Ask {names or 'an admin'} to put you in the right group, under Users."


def _explain(request: HttpRequest, title: str, advice: str, status: int) -> HttpResponse:
    if not getattr(request, "user", None) or not request.user.is_staff:
        return HttpResponse(f"{title}.", content_type="text/plain", status=status)
    return render_page(request, "backoffice/advice.html", title, advice=advice, status=status)
