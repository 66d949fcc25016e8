"""Registers the text of a prompt version, for the platforms that send only the version."""

from typing import Annotated

from pydantic import AfterValidator
from pydantic_core import PydanticCustomError

from backoffice import audit
from detection_logs.importers.foreign import Foreign
from detection_logs.models import Prompt
from detection_logs.spellings import agent_called
from detection_logs.write_path import Refused
from detection_logs.write_path.normal_form import mask_patterns
from grounding.fields import Name, Text
from grounding.personal import mask


def _not_blank(text: str) -> str:
    if not text.strip():
        raise PydanticCustomError("blank", "A prompt needs some text")
    return text


class SentPrompt(Foreign):
    agent: Name
    version: Name
    text: Annotated[Text, AfterValidator(_not_blank)]


def register(sent: SentPrompt, *, by: object) -> bool:
    """Whether it is newly registered. Calls that named the version earlier show it from now on."""
    text = mask(sent.text, mask_patterns())
    agent = agent_called(sent.agent)
    prompt, _ = Prompt.objects.get_or_create(agent=agent, version=sent.version)
    fitting = Prompt.objects.filter(pk=prompt.pk, text__in=["", text])
    if fitting.filter(registered=False).update(text=text, registered=True):
        audit.record(by, "registered prompt", agent, sent.version)
        return True
    if not fitting.exists():
        raise Refused("text", "Conflict: this version has another text. Give it a new version.")
    return False
