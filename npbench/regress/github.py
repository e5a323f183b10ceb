"""What `requests` must know of GitHub's REST API: its errors and rate limits, and that the token goes to one host."""

import contextlib
import time
import urllib.parse
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import requests

from npbench.errors import UsageError
from npbench.version import VERSION

_T = TypeVar("_T")

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_TIMEOUT_S = 30
_MAX_TRIES = 5
_MAX_WAIT_S = 600  # over all tries
_MAX_PAGES = 100
_ADVICE = {
    401: "; the token is wrong or has expired",
    403: "; the token needs `pull-requests: write`, which a fork's pull request does not get",
    404: "; check --repo and --pr, and that the token may see the repository",
}


class Refused(UsageError):
    """A request that failed. If trying again may help, `wait` is for how long, and doubles unless GitHub `named` it."""

    def __init__(self, message: str, status: int = 0, wait: float | None = None, named: bool = False) -> None:
        super().__init__(message)
        self.status, self.wait, self.named = status, wait, named


class GitHub(requests.Session):
    """One API address and the token for it."""

    def __init__(self, address: str, token: str) -> None:
        super().__init__()
        self.address, self._token = address.strip().rstrip("/"), token
        scheme, host, _ = self._origin = _origin(self.address)
        if scheme != "https" and not (scheme == "http" and host in _LOOPBACK):
            raise UsageError(
                "the API's address should be like https://HOST/api/v3; plain http is for loopback only"
            )
        self.trust_env = scheme == "https"  # A proxy would read the token of a plain request.
        self.max_redirects = 5
        self.hooks["response"].append(_keep_method)
        self.headers["Accept"] = "application/vnd.github+json"
        self.headers["User-Agent"] = f"npbench/{VERSION}"
        self.headers["X-GitHub-Api-Version"] = "2022-11-28"

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        """Every request passes here, after a redirect and for a next page too."""
        if _origin(request.url or "") != self._origin:
            raise UsageError(
                f"{self.address} points to another host, {self._told(_origin(request.url or '')[1])}, which is not "
                "sent the token; if the API has moved there, say so with --api-url"
            )
        request.headers["Authorization"] = f"Bearer {self._token}"
        return super().send(request, **options)

    def redacted(self, text: str) -> str:
        return text.replace(self._token, "***")

    def ask(self, method: str, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        return self._exchange(method, self.address + path, dict, body).json()

    def each(self, path: str) -> Iterator[dict[str, Any]]:
        """The items of a list, page after page."""
        url = f"{self.address}{path}?per_page=100"
        for _ in range(_MAX_PAGES):
            response = self._exchange("GET", url, list)
            yield from (item for item in response.json() if isinstance(item, dict))
            if "next" not in response.links:
                return
            url = urllib.parse.urljoin(url, response.links["next"]["url"])
        raise UsageError(f"{path}: has over {_MAX_PAGES} pages, which is more than npbench reads")

    def _exchange(
        self, method: str, url: str, kind: type, body: dict[str, Any] | None = None
    ) -> requests.Response:
        what, answer = self.redacted(f"{method} {url.partition('?')[0]}"), None
        try:
            response = self.request(method, url, json=body, timeout=_TIMEOUT_S)
        except requests.TooManyRedirects:
            raise UsageError(f"{what}: is redirected again and again; check the API's address") from None
        except (OSError, ValueError) as error:
            raise Refused(f"{what}: {self._told(error)}", wait=1) from None
        with contextlib.suppress(ValueError, RecursionError):
            answer = response.json()
        if response.status_code >= 300:
            raise _refusal(
                f"{what}: {response.status_code} {self._told(_explanation(answer))}".rstrip(), response
            )
        if not isinstance(answer, kind):
            raise UsageError(f"{what}: the answer is not that of GitHub's API; check the API's address")
        return response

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
        except Refused as refusal:
            if refusal.wait is None:
                raise
            seconds = refusal.wait * (1 if refusal.named else 2**tries)
            waited, tries = waited + seconds, tries + 1
            if tries == _MAX_TRIES:
                raise UsageError(f"{refusal}; gave up after {_MAX_TRIES} tries") from None
            if waited > _MAX_WAIT_S:
                raise UsageError(f"{refusal}; try again in {seconds:,.0f} s") from None
            notify(f"{refusal}; trying again in {seconds:,.0f} s")
            time.sleep(seconds)


def _keep_method(response: requests.Response, **options: Any) -> None:
    """A renamed repository redirects, and with these codes `requests` would turn a POST into a GET."""
    if response.status_code in (301, 302):
        response.status_code = 307


def _refusal(message: str, response: requests.Response) -> Refused:
    status, headers = response.status_code, response.headers
    after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    if status in (403, 429) or status >= 500:
        if after.isdecimal():
            return Refused(message, wait=float(after), named=True)
        if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
            return Refused(message, wait=max(float(reset) - time.time(), 0) + 1, named=True)
        if status == 429 or "rate limit" in message.lower():
            return Refused(message, wait=60)
        if status >= 500:
            return Refused(message, wait=1)
    return Refused(message + _ADVICE.get(status, ""), status)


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
