"""A real `npbench serve` on a free port of loopback."""

import contextlib
import os
import re
import signal
from dataclasses import dataclass
from pathlib import Path

import requests
from harness import start

TOKEN = "made-up-token-for-tests"
EARLIER = 1_700_000_000.0  # for `Stored`: a server refuses runs of the future


@dataclass
class Served:
    url: str
    db: Path

    def ask(self, path, method="GET", **options):
        with requests.Session() as session:
            session.trust_env = False
            return session.request(method, self.url + path, timeout=120, **options)

    def get(self, path, **parameters):
        answer = self.ask(path, params=parameters)
        assert answer.status_code == 200, answer.text
        return answer.json()


@contextlib.contextmanager
def serving(db, *arguments, token=TOKEN):
    """The server must print no traceback, and end on Ctrl-C."""
    with start(
        "serve", "--port", 0, "--db", db, *arguments, env=os.environ | {"NPBENCH_TOKEN": token}
    ) as server:
        try:
            line = server.stderr.readline()
            assert (address := re.search(r"https?://[^;]+", line)), line + server.stderr.read()
            yield Served(address[0], db)
            server.send_signal(signal.SIGINT)
            assert "Traceback" not in (rest := server.communicate(timeout=60)[1]), rest
        finally:
            server.kill()
