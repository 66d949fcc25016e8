"""From a detector's short name to the detector. Heavy libraries load only when asked for."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from grounding.detector import Detector, UnknownDetector

if TYPE_CHECKING:
    from grounding.llm import Client

OUR_FAMILIES = ("facts", "local", "llm", "cross-encoder", "sft", "dpo", "kto", "grpo")


def family_of(name: str) -> str:
    """A detector's name without its version."""
    return name.partition("@")[0]


def is_ours(name: str) -> bool:
    """Whether Misspoke runs or trained it. The name alone says so, and so a dump keeps it."""
    return "@" in name and family_of(name) in OUR_FAMILIES


def load_detector(spec: str | Path, *, client: "Client | None" = None) -> Detector:
    """`facts`, `local`, `llm` or the folder of a trained model.

    `llm` and an aligned judge ask `client`, or else the server that the environment names; with
    neither they raise `grounding.llm.NotConfigured`.
    """
    if spec == "facts":
        from grounding.facts.checker import FactChecker

        return FactChecker()
    if spec == "local":
        from grounding.local import LocalDetector
        from grounding.local.small_models import SmallModels

        return LocalDetector.shipped(SmallModels.load())
    if asks_llm(spec):
        return _load_judge(spec, client)
    if spec and Path(spec).is_dir():
        from grounding.trained import load_trained

        return load_trained(Path(spec))
    raise UnknownDetector(
        f"There is no detector {str(spec)!r}. Give facts, local, llm or a trained model's folder."
    )


def asks_llm(spec: str | Path) -> bool:
    if spec in ("facts", "local", "llm") or not (spec and Path(spec).is_dir()):
        return spec == "llm"
    from grounding.trained.card import LLM, Card

    return Card.read(Path(spec)).method == LLM


def _load_judge(spec: str | Path, client: "Client | None") -> Detector:
    if not find_spec("openai"):
        raise UnknownDetector("The llm detector needs the guard's `llm` extra, for `openai`.")
    from grounding.judge.examples import read_examples
    from grounding.judge.llm_judge import LlmJudge
    from grounding.llm import Client
    from grounding.trained.card import Card

    client = client or Client.from_environment()
    if spec == "llm":
        return LlmJudge(client)
    card = Card.read(Path(spec))
    try:
        examples = read_examples(Path(spec))
    except (OSError, ValueError) as error:
        raise UnknownDetector(f"The examples in {spec} cannot be read.") from error
    # Its name and its test results belong to the model that it was aligned with.
    server = replace(client.server, model=card.base_model)
    client = Client(server, store=client.store, budget=client.budget)
    return LlmJudge(client, card.instructions, examples, card.name)
