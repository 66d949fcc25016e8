"""Requests to one vendor. Its key goes to its own address, and into no message or redirect."""

import threading
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

from backoffice.jobs.kinds import JobError
from detection_logs.bodies import parse_json

TIMEOUT = (10, 120)
MAX_REPLY_BYTES = 256 * 2**20
MAX_WAIT_SECONDS = 300
ABSENT = (400, 403, 404, 410, 422)
"""What a vendor says of a thing that was deleted, or that this key may not read."""


class Unavailable(JobError):
    """The vendor did not give it, even after retries. The next pull asks again."""


class Patience(Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        with suppress(ValueError):  # The standard has only whole seconds, and vendors do not.
            return min(max(0, float(retry_after)), MAX_WAIT_SECONDS)
        return min(super().parse_retry_after(retry_after), MAX_WAIT_SECONDS)


class Account:
    def __init__(self, title: str, base_url: str, headers: dict[str, str], retries: int) -> None:
        self.title, self.base_url, self._headers = title, base_url.rstrip("/"), headers
        patience = Patience(
            total=retries,
            connect=min(retries, 2),
            backoff_factor=0.5,
            status_forcelist=(429, 500, 502, 503, 504),
            allowed_methods=None,
            raise_on_status=False,
        )
        self._session = requests.Session()
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=patience))
        self._remembered: dict[str, Any] = {}
        self._lock = threading.Lock()

    def listing(self, path: str, body: Any = None, **params: Any) -> Any:
        """With a body it is a POST."""
        return self._json(self.request(path, body, params, absent=()))

    def one(self, path: str, *ids: str, **params: Any) -> Any:
        """None if it is gone. Each id takes the place of a `{}`."""
        reply = self.request(with_ids(path, *ids), None, params)
        return None if reply.status_code in ABSENT else self._json(reply)

    def shared(self, path: str, *ids: str, **params: Any) -> Any:
        """Like `one`, for what many calls have in common. It is asked for once."""
        with self._lock:
            if (key := ascii((path, ids, params))) not in self._remembered:
                self._remembered[key] = self.one(path, *ids, **params)
            return self._remembered[key]

    def request(
        self, path: str, body: Any = None, params: Any = None, absent: tuple[int, ...] = ABSENT
    ) -> requests.Response:
        options = {"headers": self._headers, "json": body, "params": params}
        reply = self._send(self.base_url + path, allow_redirects=False, **options)
        if (status := reply.status_code) < 400 or status in absent:
            return reply
        if status in (401, 403):
            raise JobError(f"{self.title} refused the key ({status}). Give it a new one.")
        advice = "Pull again later." if status == 429 or status >= 500 else "Check the API address."
        raise Unavailable(f"{self.title} answered {status} to {path}. {advice}")

    def download(self, url: Any) -> bytes:
        """A signed link that the vendor gave. It needs no key, so it gets none."""
        if not str(url).startswith(("https://", f"{urlsplit(self.base_url).scheme}://")):
            return b""
        reply = self._send(url)
        if reply.ok or reply.status_code in (401, *ABSENT):
            return self.content(reply) if reply.ok else b""
        raise Unavailable(f"A file of {self.title}'s answered {reply.status_code}.")

    def content(self, reply: requests.Response) -> bytes:
        body = bytearray()
        try:
            for piece in reply.iter_content(2**20):
                body += piece
                if len(body) > MAX_REPLY_BYTES:
                    raise Unavailable(f"A reply of {self.title}'s is over 256 MiB.")
        except requests.RequestException:
            raise Unavailable(f"A reply of {self.title}'s broke off. Pull again.") from None
        return bytes(body)

    def _send(self, url: str, **options: Any) -> requests.Response:
        method = "GET" if options.get("json") is None else "POST"
        try:
            return self._session.request(method, url, timeout=TIMEOUT, stream=True, **options)
        except requests.RequestException as error:
            cause = type(error).__name__  # Its message may hold a signed link.
            raise Unavailable(f"{urlsplit(url).hostname} did not answer ({cause}).") from None

    def _json(self, reply: requests.Response) -> Any:
        with suppress(ValueError):
            if not reply.is_redirect:
                return parse_json(self.content(reply))
        raise Unavailable(f"{self.title} did not answer with JSON. Check the API address.")


def with_ids(path: str, *ids: str) -> str:
    return path.format(*(quote(str(id), safe="") for id in ids))
