"""Detectors that `misspoke train` made. Each is a folder with a card and a model."""

from pathlib import Path

from grounding.detector import Detector
from grounding.models.embeddings import ModelUnavailable
from grounding.trained.card import CROSS_ENCODER, LOCAL, Card


def load_trained(folder: Path) -> Detector:
    card = Card.read(folder)
    try:
        if card.method == LOCAL:
            from grounding.local import LocalDetector

            return LocalDetector.trained(folder, card.name)
        if card.method == CROSS_ENCODER:
            from grounding.trained.cross_encoder import CrossEncoder

            return CrossEncoder.load(folder, card)
        from grounding.trained.language_model import LanguageModel

        return LanguageModel.load(folder, card)
    except ImportError as error:
        raise ModelUnavailable(
            f"A trained detector needs the `models` extra, and {error.name} is not installed."
        ) from error
    except Exception as error:  # The hub, transformers and safetensors share no narrower class.
        raise ModelUnavailable(f"The model in {folder} could not be loaded: {error}") from error
