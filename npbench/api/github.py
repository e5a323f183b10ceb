"""GitHub's REST API, with its paging, redirects, errors and rate limits. The token goes to one host only."""

import contextlib
import http.client
import json
import re
import time
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator
from email.message import Message
from typing import Any, TypeVar

import npbench
from npbench.errors import UsageError

_T = TypeVar("_T")

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_TIMEOUT_S = 30
_MAX_TRIES = 5
_MAX_WAIT_S = 600  # over all tries
_MAX_REDIRECTS = 5
_MAX_PAGES = 100
_MAX_ANSWER_BYTES = 64 * 2**20
_NEXT = re.compile(r'<([^>]*)>\s*;\s*rel="next"')
_ADVICE = {
    401: "the token is wrong or has expired",
    403: "the token needs `pull-requests: write`, which a fork's pull request does not get",
    404: "check --repo and --pr, and that the token may see the repository",
}


class Refused(UsageError):
    """An answer that asking again would not change."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class _Later(Exception):
    """A failure that may pass. The wait is `seconds`, and doubles with each try unless GitHub `named` it."""

    def __init__(self, message: str, seconds: float, named: bool = False) -> None:
        super().__init__(message)
        self.seconds, self.named = seconds, named


class _AnyStatus(urllib.request.HTTPErrorProcessor):
    """Hands over every answer. urllib's redirects would take the token to any host, and turn a POST into a GET."""

    def http_response(self, request: urllib.request.Request, response: Any) -> Any:
        return response

    https_response = http_response


class GitHub:
    """One API address and the token for it."""

    def __init__(self, address: str, token: str) -> None:
        self.address, self._token = address.strip().rstrip("/"), token
        scheme, host, _ = self._origin = _origin(self.address)
        if scheme != "https" and not (scheme == "http" and host in _LOOPBACK):
            raise UsageError(
                "the API's address should be like https://HOST/api/v3; plain http is for loopback only"
            )
        # A proxy would read the token of a plain request.
        proxies = urllib.request.ProxyHandler(None if scheme == "https" else {})
        self._opener = urllib.request.build_opener(_AnyStatus, proxies)

    def redacted(self, text: str) -> str:
        return text.replace(self._token, "***")

    def ask(self, method: str, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        return self._send(method, self.address + path, dict, body)[0]

    def each(self, path: str) -> Iterator[dict[str, Any]]:
        """The items of a list, page after page."""
        url = f"{self.address}{path}?per_page=100"
        for _ in range(_MAX_PAGES):
            items, headers = self._send("GET", url, list)
            yield from (item for item in items if isinstance(item, dict))
            if not (link := _NEXT.search(", ".join(headers.get_all("link", [])))):
                return
            url = self._followed(url, link[1])
        raise UsageError(f"{path}: has over {_MAX_PAGES} pages, which is more than npbench reads")

    def _send(
        self, method: str, url: str, kind: type, body: dict[str, Any] | None = None
    ) -> tuple[Any, Message]:
        what = self.redacted(f"{method} {url.partition('?')[0]}")
        for _ in range(_MAX_REDIRECTS + 1):
            try:
                status, headers, answer = self._exchange(method, url, body)
            except (OSError, ValueError, http.client.HTTPException) as error:
                raise _Later(f"{what}: {self._told(getattr(error, 'reason', error))}", 1) from None
            if status not in (301, 302, 307, 308) or "location" not in headers:
                break
            url = self._followed(url, headers["location"])
        else:
            raise UsageError(f"{what}: is redirected over {_MAX_REDIRECTS} times; check the API's address")
        if status >= 300:
            raise _failure(f"{what}: {status} {self._told(_explanation(answer))}".rstrip(), status, headers)
        if not isinstance(answer, kind):
            raise UsageError(f"{what}: the answer is not that of GitHub's API; check the API's address")
        return answer, headers

    def _exchange(self, method: str, url: str, body: dict[str, Any] | None) -> tuple[int, Message, Any]:
        headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/json",
            "User-Agent": f"npbench/{npbench.__version__}",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        request = urllib.request.Request(
            url, json.dumps(body).encode() if body else None, headers, method=method
        )
        with self._opener.open(request, timeout=_TIMEOUT_S) as response:
            text = response.read(_MAX_ANSWER_BYTES)
        try:
            return response.status, response.headers, json.loads(text)
        except (ValueError, RecursionError):
            return response.status, response.headers, None

    def _followed(self, url: str, target: str) -> str:
        with contextlib.suppress(ValueError):
            if _origin(joined := urllib.parse.urljoin(url, target)) == self._origin:
                return joined
        raise UsageError(
            f"{self.address} points to another host, {self._told(target.partition('?')[0])}, which is not sent "
            "the token; if the API has moved there, say so with --api-url"
        )

    def _told(self, text: object) -> str:
        """What the server said, fit for a message."""
        return " ".join(
            "".join(c if c.isprintable() else " " for c in self.redacted(str(text))[:300]).split()
        )


def patiently(attempt: Callable[[], _T], notify: Callable[[str], None]) -> _T:
    """Repeat all of `attempt` after a rate limit or an outage: a POST that timed out may have been carried out."""
    waited, tries = 0.0, 0
    while True:
        try:
            return attempt()
        except _Later as later:
            seconds = later.seconds * (1 if later.named else 2**tries)
            waited, tries = waited + seconds, tries + 1
            if tries == _MAX_TRIES:
                raise UsageError(f"{later}; gave up after {_MAX_TRIES} tries") from None
            if waited > _MAX_WAIT_S:
                raise UsageError(f"{later}; try again in {seconds:,.0f} s") from None
            notify(f"{later}; trying again in {seconds:,.0f} s")
            time.sleep(seconds)


def _failure(message: str, status: int, headers: Message) -> Exception:
    after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    if status in (403, 429) or status >= 500:
        if after.isdecimal():
            return _Later(message, float(after), named=True)
        if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
            return _Later(message, max(float(reset) - time.time(), 0) + 1, named=True)
        if status == 429 or "rate limit" in message.lower():
            return _Later(message, 60)
        if status >= 500:
            return _Later(message, 1)
    return Refused(message + (f"; {_ADVICE[status]}" if status in _ADVICE else ""), status)


def _explanation(answer: Any) -> str:
    """An error's message, and what failed validation."""
    if not isinstance(answer, dict):
        return ""
    errors = answer["errors"] if isinstance(answer.get("errors"), list) else []
    details = [one.get("message") or one.get("code") if isinstance(one, dict) else one for one in errors]
    return ": ".join(str(part) for part in (answer.get("message"), *details) if part)


def _origin(url: str) -> tuple[str, str | None, int | None]:
    """Nothing for an address that is malformed, or that has a user, whose password a message would show."""
    with contextlib.suppress(ValueError):
        parts = urllib.parse.urlsplit(url)
        if parts.hostname and "@" not in parts.netloc:
            return parts.scheme, parts.hostname, parts.port or {"https": 443, "http": 80}.get(parts.scheme)
    return "", None, None
