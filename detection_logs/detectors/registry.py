"""The detectors that a page may choose: our own, and the trained models in the home folder."""

from contextlib import suppress
from typing import Annotated

from django.conf import settings
from pydantic import Field

from backoffice.jobs.arguments import Choices
from grounding.detector import UnknownDetector
from grounding.trained.card import FILE, Card

BUILT_IN = ("facts", "local", "llm")


def registered_detectors() -> dict[str, str]:
    """What `load_detector` takes, by the detector's name."""
    found = {name: name for name in BUILT_IN}
    for card in sorted((settings.HOME / "models").glob(f"*/{FILE}")):
        with suppress(UnknownDetector):
            found.setdefault(Card.read(card.parent).name, str(card.parent))
    return found


DetectorArgument = Annotated[str, Choices(registered_detectors), Field(title="Detector")]
