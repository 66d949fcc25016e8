"""A document's text, as it comes from a file or the API."""

import re
from typing import Annotated

from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field

from grounding.fields import NULL_IS_DEFAULT, storable
from grounding.limits import MAX_ID_LENGTH, MAX_TEXT_BYTES

MAX_TITLE_LENGTH = 500


def _content(text: str) -> str:
    text = re.sub(r"\r\n?", "\n", storable(text))
    if len(text.encode()) > MAX_TEXT_BYTES:
        raise ValueError(f"is over the limit of {MAX_TEXT_BYTES:,} bytes; split the document")
    return text


def _one_line(text: str) -> str:
    return " ".join(storable(text).split())


class Article(BaseModel):
    """The content is Markdown, which plain text also is."""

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
