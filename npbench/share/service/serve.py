"""Listening until the process is stopped."""

import dataclasses
import importlib.util
import os
import socket
from collections.abc import Callable

from npbench.arguments import absolute, positive, texts
from npbench.errors import UsageError
from npbench.results.store.database import Store
from npbench.share import client
from npbench.share.options import ServeOptions
from npbench.suites.catalog import Catalog

_SHORTEST_TOKEN = 16


def serve(options: ServeOptions, announce: Callable[[str], None]) -> None:
    """`announce` hears where it listens, once it does."""
    if not all(map(importlib.util.find_spec, ("fastapi", "uvicorn"))):
        raise UsageError("the server needs FastAPI and uvicorn; pip install '.[serve]' in the clone")
    import uvicorn

    from npbench.share.service.app import create

    positive("--max-upload", options.max_upload)
    if 0 < len(token := client.token(client.TOKEN)) < _SHORTEST_TOKEN:
        raise UsageError(
            f"{client.TOKEN}: has fewer than {_SHORTEST_TOKEN} characters; `openssl rand -hex 24` makes a good one"
        )
    options = dataclasses.replace(options, suites=texts(options.suites))
    Catalog(texts(options.suites))  # A wrong --suite is refused now, not in every answer.
    if not token and not os.path.lexists(absolute(options.db)):
        raise UsageError(
            f"{options.db}: no such database; name one with --db, or set {client.TOKEN} to take pushes"
        )
    with _listening(options.host, options.port) as listener:
        with Store(options.db, write=bool(token)) as store:
            app, migrated = create(options, store, token), token and store.finish()
        certificate = None if options.certificate is None else absolute(options.certificate)
        # Its own configuration of logging would close every handler that the process has.
        config = uvicorn.Config(
            app, log_config=None, log_level="warning", ssl_certfile=certificate, timeout_graceful_shutdown=30
        )
        try:
            config.load()
        except OSError as error:
            raise UsageError(
                f"{certificate}: {error.strerror}; it should hold a certificate and its key"
            ) from None
        host = f"[{options.host}]" if ":" in options.host else options.host
        address = f"{'https' if certificate else 'http'}://{host}:{listener.getsockname()[1]}"
        announce(f"serving {options.db} at {address}; {'pushes need the token' if token else 'read-only'}")
        for note in filter(None, [migrated]):
            announce(note)
        uvicorn.Server(config).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    if not host:  # To a socket, that means every interface.
        raise UsageError("--host: is empty; name an address, such as 0.0.0.0 for all of them")
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise UsageError(
            f"cannot listen on {host}, port {port}: {cause}; choose another --host or --port"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or a short answer may wait for 40 ms.
    return listener
