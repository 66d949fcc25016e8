import io
import json

import pytest
from django.core.management import CommandError, call_command


@pytest.fixture
def ingest(db, tmp_path):
    """`ingest({name: content}, *options)` runs the command, and returns its JSON."""

    def ingest(files, *options):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        paths, out, failed = [str(tmp_path / name) for name in files], io.StringIO(), False
        try:
            call_command("ingest", *paths, "--json", *options, stdout=out, stderr=io.StringIO())
        except CommandError:
            if not (failed := bool(out.getvalue())):
                raise
        result = json.loads(out.getvalue())
        assert failed == bool(result["errors"])
        return result

    return ingest
