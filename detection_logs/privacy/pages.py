from django import forms
from django.http import HttpRequest, HttpResponse

from backoffice.pages import page, render_page
from detection_logs.models import Call
from detection_logs.privacy.erasure import UnknownCalls, erase
from grounding.limits import MAX_ID_LENGTH, MAX_ITEMS


class EraseForm(forms.Form):
    calls = forms.CharField(widget=forms.Textarea({"class": "field", "rows": 4}), strip=False)
    reserve = forms.BooleanField(required=False)

    def clean_calls(self) -> list[str]:
        lines = [line for line in self.cleaned_data["calls"].splitlines() if line.strip()]
        if not 0 < len(lines) <= MAX_ITEMS or any(len(line) > MAX_ID_LENGTH for line in lines):
            raise forms.ValidationError(
                f"Give 1 to {MAX_ITEMS:,} ids, each of at most {MAX_ID_LENGTH} characters."
            )
        exact = set(Call.objects.filter(key__in=lines).values_list("key", flat=True))
        return [line if line in exact else line.strip() for line in lines]


@page("privacy.erase")
def erase_page(request: HttpRequest) -> HttpResponse:
    sent = request.POST if request.method == "POST" else None
    form = EraseForm(sent, initial={"calls": request.GET.get("call", "")})
    result = None
    if form.is_valid():
        asked = form.cleaned_data
        try:
            result = erase(asked["calls"], by=request.user, reserve=asked["reserve"])
            form = EraseForm()
        except UnknownCalls as error:
            form.add_error("calls", f"{error} Check the spelling.")
    return render_page(request, "privacy/erase.html", "Erase calls", form=form, result=result)
