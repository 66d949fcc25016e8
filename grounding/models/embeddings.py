"""Sentence embeddings from MiniLM on onnxruntime, which loads on first use."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from grounding.fields import storable
from grounding.models.revisions import REVISIONS

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256
MAX_CHARACTERS = MAX_TOKENS * 16
BATCH_SIZE = 32


class ModelUnavailable(RuntimeError):
    """A model could not be found, downloaded or read."""


class Embedder:
    def __init__(self, weights: Path, tokenizer: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        # Idle threads would otherwise spin, and starve the web and worker processes beside them.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            str(weights), options, providers=["CPUExecutionProvider"]
        )
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.enable_padding()
        self.dimensions: int = self._embed_batch([""]).shape[1]

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """One unit row for each text, so a dot product is a cosine. Long texts are cut."""
        import numpy as np

        vectors = np.empty((len(texts), self.dimensions), dtype=np.float32)
        # Texts of like length share a batch, which spares padding.
        order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        for start in range(0, len(order), BATCH_SIZE):
            rows = order[start : start + BATCH_SIZE]
            vectors[rows] = self._embed_batch([texts[row] for row in rows])
        return vectors

    def _embed_batch(self, texts: list[str]) -> "NDArray[np.float32]":
        import numpy as np

        encoded = self._tokenizer.encode_batch([storable(text[:MAX_CHARACTERS]) for text in texts])
        ids = np.array([item.ids for item in encoded], dtype=np.int64)
        mask = np.array([item.attention_mask for item in encoded], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        inputs = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
        tokens = self._session.run(None, inputs)[0]
        pooled = (tokens * mask[:, :, None].astype(np.float32)).sum(axis=1)
        return pooled / np.linalg.norm(pooled, axis=1, keepdims=True)


def load_embedder() -> Embedder:
    """The model that MISSPOKE_EMBEDDING_MODEL names: a Hugging Face name or a folder."""
    return _load(os.environ.get("MISSPOKE_EMBEDDING_MODEL") or DEFAULT_MODEL)


@cache
def _load(model: str) -> Embedder:
    try:
        return Embedder(_file(model, "onnx/model.onnx"), _file(model, "tokenizer.json"))
    except Exception as error:  # The hub, tokenizers and onnxruntime share no narrower class.
        raise ModelUnavailable(
            f"The embedding model {model!r} could not be loaded: {error}. Set "
            "MISSPOKE_EMBEDDING_MODEL to a Hugging Face name, or to a folder that holds "
            "onnx/model.onnx and tokenizer.json."
        ) from error


def _file(model: str, name: str) -> Path:
    if Path(model).is_dir():
        return Path(model, name)

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    revision = REVISIONS.get(model)
    cached = try_to_load_from_cache(model, name, revision=revision)
    return Path(
        cached if isinstance(cached, str) else hf_hub_download(model, name, revision=revision)
    )
