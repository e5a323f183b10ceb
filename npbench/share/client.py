"""Talking to a server that the user has named, whose token goes to that address alone."""

import contextlib
import ipaddress
import os
import re
import urllib.parse
from typing import Any

import requests

from npbench.errors import UsageError
from npbench.version import VERSION

TOKEN = "NPBENCH_TOKEN"
_TIMEOUT_S = 10, 300  # to connect, and between bytes


def token(variable: str) -> str:
    """Empty if it is not set."""
    if not re.fullmatch(r"[!-~]*", found := os.environ.get(variable, "").strip()):
        raise UsageError(f"{variable}: has a space or another character that no token has; set it again")
    return found


def is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


class Server(requests.Session):
    """With `variable`, every request carries the token that this variable holds."""

    def __init__(self, url: str, variable: str = "", allow_http: bool = False) -> None:
        super().__init__()
        self.address, self._variable = url.strip().rstrip("/"), variable
        scheme, host = _checked(self.address)
        self._token = variable and token(variable)
        if variable and not self._token:
            raise UsageError(f"there is no token; set {variable} to that of {self.address}")
        if variable and scheme == "http" and not (allow_http or is_loopback(host)):
            raise UsageError(
                f"{self.address}: plain http would show the token to the network; use https, or add --allow-http"
            )
        self.trust_env = scheme == "https"  # A proxy would read the token of a plain request.
        self.headers.update({"User-Agent": f"npbench/{VERSION}", "Content-Type": "application/json"})
        self.auth = self._sign if variable else None

    def exchange(self, method: str, path: str, **options: Any) -> requests.Response:
        """An answer with the status 200."""
        try:
            answer = self.request(
                method, self.address + path, timeout=_TIMEOUT_S, allow_redirects=False, **options
            )
        except (OSError, ValueError) as error:
            cause = self.told(_first_cause(error))
            raise UsageError(
                f"{self.address}: {cause}; check the address and the server, and try again"
            ) from None
        if answer.status_code != 200:
            raise UsageError(f"{self.address}: {answer.status_code} {self.told(self._refusal(answer))}")
        return answer

    def ask(self, method: str, path: str, *expected: str, **options: Any) -> dict[str, Any]:
        """An answer of `npbench serve`, which has the `expected` keys."""
        answer = _object(self.exchange(method, path, **options))
        if not answer.keys() >= set(expected):
            raise UsageError(f"{self.address}: the answer is not that of `npbench serve`; check the address")
        return answer

    def told(self, text: object) -> str:
        """What the server said, fit for a message."""
        safe = str(text).replace(self._token, "***") if self._token else str(text)
        return " ".join("".join(filter(str.isprintable, word)) for word in safe[:500].split())

    def _refusal(self, answer: requests.Response) -> str:
        if answer.is_redirect:
            return (
                f"it points to {answer.headers['location']}; if the server has moved there, name that address"
            )
        if answer.status_code == 401 and self._variable:
            return f"the token is wrong; set {self._variable} to the server's"
        return str(_object(answer).get("error") or f"{answer.reason}; check the address")

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def _checked(address: str) -> tuple[str, str]:
    """The scheme and the host. The refusal does not repeat an address, which may hold a password."""
    with contextlib.suppress(ValueError):
        parts = urllib.parse.urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            if not ("@" in parts.netloc or parts.query or parts.fragment):
                return parts.scheme, parts.hostname
    raise UsageError(
        "the server's address should be like https://HOST[:PORT][/PATH], with no user and no query"
    )


def _object(answer: requests.Response) -> dict[str, Any]:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(found := answer.json(), dict):
            return found
    return {}


def _first_cause(error: BaseException) -> object:
    while error.__context__ is not None:
        error = error.__context__
    return getattr(error, "strerror", None) or error
