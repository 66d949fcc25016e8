from difflib import unified_diff
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html
from pydantic import ValidationError
from unfold.admin import StackedInline
from unfold.widgets import UnfoldAdminTextareaWidget

from backoffice.lists import Admin
from backoffice.pages import render_page
from detection_logs.documents.article import Article
from detection_logs.documents.models import Document, Version
from detection_logs.documents.versions import locked_latest, remove_documents, store_articles
from detection_logs.models import Agent

MAX_PROBLEMS_SHOWN = 20


class UploadForm(forms.Form):
    agent = forms.ModelChoiceField(
        Agent.objects.all(),
        required=False,
        empty_label="Shared by all agents",
        widget=forms.Select({"class": "field"}),
    )


class EditForm(forms.ModelForm):
    content = forms.CharField(
        widget=UnfoldAdminTextareaWidget({"rows": 20}),
        help_text="Markdown. Saving makes a new version, and so does a change to its file.",
    )
    based_on = forms.IntegerField(widget=forms.HiddenInput, required=False)

    class Meta:
        model = Document
        fields = ["title"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        latest = self.instance.versions.latest("pk")
        self.initial.update(content=latest.content, based_on=latest.pk)

    def clean(self) -> None:
        """The admin validates and saves in one transaction, so no version comes in between."""
        mine = self.instance.versions.filter(pk=self.cleaned_data.get("based_on")).first()
        if mine and (theirs := locked_latest(self.instance)) != mine:
            self.data = {**self.data.dict(), "based_on": theirs.pk}  # type: ignore[attr-defined]
            before, after = ([each.title, *each.content.splitlines()] for each in (mine, theirs))
            changes = [line for line in [*unified_diff(before, after, n=0)][2:] if line[0] != "@"]
            message = format_html(
                "{} changed this document while you were editing, so yours is not saved yet. Add "
                "their changes to your text below, then save again."
                '<pre style="white-space: pre-wrap">{}</pre>',
                theirs.author or "Someone",
                "\n".join(changes),
            )
            raise forms.ValidationError(message)

    def clean_content(self) -> str:
        try:
            return Article(id=self.instance.key, content=self.cleaned_data["content"]).content
        except ValidationError as error:
            raise forms.ValidationError(error.errors()[0]["msg"]) from error


class VersionInline(StackedInline):
    model = Version
    fields = readonly_fields = ["since", "until", "author", "content"]
    extra = max_num = 0
    can_delete = False
    tab = True


@admin.register(Document)
class DocumentAdmin(Admin):
    when_empty = "Add the articles that your agents answer from, to have them audited."
    form = EditForm
    inlines = [VersionInline]
    list_display = ["key", "title", "owner", "changed_at", "in_use"]
    list_filter = ["agent", "removed"]
    list_select_related = ["agent"]
    search_fields = ["key", "title"]
    readonly_fields = ["key", "owner"]
    actions = ["remove"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        editable = ["content", "based_on"] if self.has_change_permission(request) else []
        return ["key", "owner", "title", *editable]

    @admin.display(description="agent", ordering="agent")
    def owner(self, document: Document) -> str:
        return str(document.agent or "Shared")

    @admin.display(boolean=True, ordering="removed")
    def in_use(self, document: Document) -> bool:
        return not document.removed

    @admin.action(description="Take out of use", permissions=["change"])
    def remove(self, request: HttpRequest, documents: QuerySet[Document]) -> None:
        removed = remove_documents(documents, by=request.user)
        self.message_user(request, f"Taken out of use: {removed:,}. Their versions are kept.")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Document, form: Any, change: bool) -> None:
        article = Article(id=obj.key, title=obj.title, content=form.cleaned_data["content"])
        store_articles([article], obj.agent, by=request.user, edited=True)

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """Documents are added by uploading them."""
        from detection_logs.documents.readers import SUFFIXES, Reading, read_file

        if not self.has_add_permission(request):
            raise PermissionDenied
        form = UploadForm(request.POST if request.method == "POST" else None)
        reading = Reading()
        if form.is_valid():
            for file in request.FILES.getlist("files"):
                read_file(file.name or "", file, reading)
            for problem in reading.problems[:MAX_PROBLEMS_SHOWN]:
                messages.error(request, problem)
            if (more := len(reading.problems) - MAX_PROBLEMS_SHOWN) > 0:
                messages.error(request, f"{more:,} more could not be read.")
        if not reading.articles:
            context: dict[str, Any] = {"form": form, "suffixes": SUFFIXES}
            return render_page(request, "documents/upload.html", "Upload documents", **context)
        articles = reading.articles.values()
        stored = store_articles(articles, form.cleaned_data["agent"], by=request.user)
        messages.success(request, f"{stored:,} stored, {len(articles) - stored:,} unchanged.")
        return redirect("admin:documents_document_changelist")
