"""Articles into statements and claims. An article that has not changed is not read again."""

import hashlib
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from pydantic import TypeAdapter

import detection_logs.documents
from detection_logs.documents.article import Article
from grounding import facts
from grounding.text import sentences, words
from knowledge.audit.claims import Claim, read_claims
from knowledge.audit.memory import Memory
from knowledge.audit.statements import Statement, read_statements
from knowledge.audit.subjects import Subjects

STATEMENTS = TypeAdapter(list[Statement])
CLAIMS = TypeAdapter(list[Claim])


class Library:
    def __init__(self, articles: Sequence[Article], memory: Memory, wording: bool = False) -> None:
        keys = {f"{_version()} {article.model_dump_json()}": article for article in articles}
        stored = memory.recall(
            "statements",
            list(keys),
            lambda new: [STATEMENTS.dump_json(read_statements(keys[key])) for key in new],
        )
        by_key = dict(zip(keys, map(STATEMENTS.validate_json, stored), strict=True))
        self.statements = [statement for found in by_key.values() for statement in found]
        self.subjects = Subjects(self.statements)

        # What a statement is about depends on the names that the whole collection gives.
        named = {f"{self.subjects.fingerprint(keys[key].id)} {key}": by_key[key] for key in keys}
        read = partial(self._read_claims, wording=wording)
        stored = memory.recall(
            f"claims {wording}", list(named), lambda new: [read(named[key]) for key in new]
        )
        self.claims = [claim for found in stored for claim in CLAIMS.validate_json(found)]

    def _read_claims(self, statements: list[Statement], wording: bool) -> bytes:
        return CLAIMS.dump_json(
            [claim for found in statements for claim in read_claims(found, self.subjects, wording)]
        )


@cache
def _version() -> str:
    """A hash of the code that reads, so that an upgrade never meets an older version's results."""
    folders = [Path(path).parent for path in (__file__, detection_logs.documents.__file__)]
    files = [file for folder in folders for file in folder.glob("*.py")]
    files += [*Path(facts.__file__).parent.glob("*.py"), Path(sentences.__file__)]
    files += [Path(words.__file__)]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()
