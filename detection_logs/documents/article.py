"""A document's text, as it comes from a file or the API."""

import re
from typing import Annotated

from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field

from grounding.fields import NULL_IS_DEFAULT, storable
from grounding.limits import MAX_ID_LENGTH, MAX_TEXT_BYTES

MAX_TITLE_LENGTH = 500
MAX_HTML_LENGTH = 4 * MAX_TEXT_BYTES


def _content(text: str) -> str:
    text = re.sub(r"\r\n?", "\n", storable(text))
    if "<" in text or "&" in text:
        text = _without_html(text)
    if len(text.encode()) > MAX_TEXT_BYTES:
        raise ValueError(f"is over the limit of {MAX_TEXT_BYTES:,} bytes; split the document")
    return text


def _without_html(text: str) -> str:
    from detection_logs.documents.markup import without_html  # Its libraries are slow to load.

    try:
        return storable(without_html(text)).strip() if len(text) <= MAX_HTML_LENGTH else text
    except RecursionError:
        raise ValueError("has HTML that is nested too deep") from None


def _one_line(text: str) -> str:
    return " ".join(_content(text).split())


class Article(BaseModel):
    """The content is Markdown, which plain text also is. HTML is turned into it."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH), AfterValidator(storable)]
    title: Annotated[
        str, Field(max_length=MAX_TITLE_LENGTH), AfterValidator(_one_line), NULL_IS_DEFAULT
    ] = ""
    content: Annotated[
        str,
        Field(validation_alias=AliasChoices("content", "text", "body")),
        AfterValidator(_content),
    ]
