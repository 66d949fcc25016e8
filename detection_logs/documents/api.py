"""The routes that take, give back and remove documents."""

from typing import Any

from django.http import HttpResponse, JsonResponse
from ninja import Router
from ninja.errors import HttpError
from pydantic import ValidationError

from detection_logs.api import Written, reply
from detection_logs.bodies import read_items
from detection_logs.documents.article import Article
from detection_logs.documents.models import Document, Version
from detection_logs.documents.versions import agent_named, remove_documents, store_articles
from detection_logs.keys import KeyWith
from detection_logs.models import Scope
from detection_logs.spellings import agent_spellings
from detection_logs.write_path.write import ItemError, WriteReport
from grounding.fields import OptionalName, storable

router = Router(tags=["Documents"])


class SentDocument(Article):
    agent: OptionalName = ""


_ITEM = SentDocument.model_json_schema()
_BODY = {"application/json": {"schema": {"anyOf": [{"type": "array", "items": _ITEM}, _ITEM]}}}


@router.post(
    "/documents",
    auth=KeyWith(Scope.INGEST),
    response={200: Written, 207: Written, 422: Written},
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
)
def send_documents(request: Any) -> JsonResponse:
    """Store documents. Different text under a known id is a new version. No agent means shared."""
    by_agent: dict[str, list[Article]] = {}
    report = WriteReport()
    for number, item in enumerate(read_items(request)):
        try:
            sent = SentDocument.model_validate(item)
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            report.errors.append(ItemError(number, field, first["msg"]))
        else:
            by_agent.setdefault(sent.agent, []).append(sent)
    report.stored = sum(
        store_articles(articles, agent_named(name), by=request.auth)
        for name, articles in by_agent.items()
    )
    report.unchanged = sum(map(len, by_agent.values())) - report.stored
    return reply(report)


def _find(id: str, agent: str) -> Document:
    owner = agent_spellings().of(storable(agent)) if agent else None
    documents = Document.objects.filter(agent__name=owner, removed=False)
    if document := documents.filter(key=storable(id)).first():
        return document
    raise HttpError(404, "There is no such document. An agent's own needs ?agent=NAME.")


@router.get("/documents/{any_id:id}", auth=KeyWith(Scope.READ), response=SentDocument)
def read_document(request: Any, id: str, agent: str = "") -> dict[str, str]:
    version = Version.objects.filter(document=_find(id, agent)).latest("pk")
    return {**version.article.model_dump(), "agent": agent}


@router.delete("/documents/{any_id:id}", auth=KeyWith(Scope.INGEST), response={204: None})
def remove_document(request: Any, id: str, agent: str = "") -> HttpResponse:
    """Take a document out of use. Its versions stay, for the calls of their time."""
    remove_documents([_find(id, agent)], by=request.auth)
    return HttpResponse(status=204)
