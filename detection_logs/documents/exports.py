"""The articles in a help desk's export, however it names and nests their fields."""

import re
from collections.abc import Iterator
from typing import Any

ID = ("id", "articleid", "documentid", "docid", "key", "slug", "urlname", "url")
TITLE = ("title", "articletitle", "name", "subject", "heading", "question")
CONTENT = (
    *("content", "text", "body", "bodyhtml", "htmlbody", "html", "contenthtml", "articlebody"),
    *("pagecontent", "markdown", "answer", "answerc"),
)
FAINT_CONTENT = ("description", "details")
"""Some help desks keep the article here, and others the summary of a category."""
INNER = ("rendered", "value", "html", "storage", "view")
"""As in WordPress's `content.rendered` and Confluence's `body.storage.value`."""

Record = dict[str, Any]


def key_of(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def article_of(record: Record, content: tuple[str, ...] = CONTENT) -> Record:
    """Under our names. It lacks `content` if the record is no article."""
    fields = {key_of(name): _text(value) for name, value in record.items()}
    article: Record = {}
    for ours, names in (("id", ID), ("title", TITLE), ("content", content)):
        if found := [fields[name] for name in names if fields.get(name) is not None]:
            article[ours] = next(filter(None, found), "")
    return article


def is_header(names: list[str]) -> bool:
    """Whether a table with these columns has an article in each row."""
    keys = set(map(key_of, names))
    is_faq = keys >= {"question", "answer"}
    return not (is_faq or keys.isdisjoint(CONTENT) or keys.isdisjoint((*ID, *TITLE[:2])))


def has_prose(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(has_prose, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and " " in value and bool(re.search(r"\w[.!?](\s|<|$)", value))


def articles_in(export: Any) -> list[Record]:
    """With the records that stand in a list of articles but hold none, so they can be named."""
    return list(_articles(export, CONTENT, "")) or list(_articles(export, FAINT_CONTENT, ""))


def _articles(value: Any, content: tuple[str, ...], parent: str) -> Iterator[Record]:
    if isinstance(value, list):
        own = [article_of(item, content) if isinstance(item, dict) else {} for item in value]
        has_articles = any("content" in each for each in own)
        for item, fields in zip(value, own, strict=True):
            yield from list(_articles(item, content, parent)) or [fields] * has_articles
    elif isinstance(value, dict):
        fields = article_of(value, content)
        title = fields.get("title") or parent
        is_article = bool(fields.get("content")) and content == CONTENT
        children = [c for c in value.values() if isinstance(c, list) or not is_article]
        inner = [each for child in children for each in _articles(child, content, title)]
        if is_article:  # What it holds with no title of its own is comments or attachments.
            yield _under(parent, fields)
            yield from (each for each in inner if each.get("title", title) != title)
        else:
            yield from inner or [_under(parent, fields)] * (len(fields) > 1 and "content" in fields)


def _under(parent: str, article: Record) -> Record:
    """A section with no id is told from another article's by the title above it."""
    if parent and not article.get("id"):
        return article | {"title": ": ".join(filter(None, [parent, article.get("title")]))}
    return article


def _text(value: Any) -> str | None:
    if isinstance(value, dict):
        return next((text for name in INNER if (text := _text(value.get(name)))), None)
    if isinstance(value, list) and value and all(isinstance(each, str) for each in value):
        return "\n\n".join(value)
    return str(value) if isinstance(value, str | int | float) and value == value else None
