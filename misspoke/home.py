"""The folder that holds the embedded database, the secret key, datasets and models."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from platformdirs import user_data_path

SIMULATED_MARK = "simulated"
"""A file in the demo's home, so that every page and report made from it says so."""


def home_folder() -> Path:
    home = Path(os.environ.get("MISSPOKE_HOME") or user_data_path("misspoke")).expanduser()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home.resolve()


def secret_key(home: Path) -> str:
    path = home / "secret_key"
    if not path.exists():
        # A link either appears whole or fails, so processes that start together agree on one key.
        with NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text()
