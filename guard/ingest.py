"""One request to the ingest API, and what its answer means for the batch."""

from collections.abc import Sequence
from typing import Any

import httpx

from guard.spool import Undelivered

MAX_RETRY_AFTER = 300


class Ingest:
    def __init__(self, url: str, key: str) -> None:
        self._url = f"{url}/api/v1/calls"
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        self._client = httpx.Client(headers=headers, timeout=30)

    def post(self, calls: Sequence[bytes]) -> list[str]:
        """One message for each call that was refused for good. The rest are stored."""
        try:
            response = self._client.post(self._url, content=b"[%b]" % b",".join(calls))
        except httpx.HTTPError as error:
            raise Undelivered(f"{self._url}: {error!r}") from error
        if response.status_code == 413:  # A proxy's limit may be below ours.
            if half := len(calls) // 2:
                return self.post(calls[:half]) + self.post(calls[half:])
            return ["It is larger than the service takes."]
        match response.status_code, _json(response):
            case 200 | 207 | 422, {"stored": int(), "errors": list(errors)}:
                faults = {one["item"]: f"{one['field']}: {one['message']}" for one in errors}
                return list(faults.values())
        # A bad key or a wrong address can be put right, so they lose nothing either.
        seconds = response.headers.get("Retry-After", "")
        raise Undelivered(
            f"{self._url} answered {response.status_code}: {response.text[:200]!r}",
            retry_after=min(int(seconds), MAX_RETRY_AFTER) if seconds.isdecimal() else 0,
        )

    def close(self) -> None:
        self._client.close()


def _json(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        return None
