"""Reaching a Dask scheduler, or saying quickly why not."""

import contextlib
import json
import logging
import re
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from npbench.errors import UsageError, one_line

CONNECT_S = 7


@contextlib.contextmanager
def connected(scheduler: str) -> Iterator[Any]:
    """A client of the scheduler at this address, or in this scheduler file. TLS comes from Dask's settings."""
    address = scheduler if re.fullmatch(r"\w+://.+|[^/]+:\d+", scheduler) else _read_address(scheduler)
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--scheduler needs Dask; pip install '.[cluster]' in npbench's folder") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # We say in one line what it would in fifty.
    warnings.filterwarnings("ignore", module="distributed")
    opened: Future[Any] = Future()

    def connect() -> None:
        try:
            opened.set_result(Client(address, timeout=CONNECT_S, set_as_default=False))
        except Exception as error:
            opened.set_exception(error)

    # Dask's own limit does not cover a port that accepts and then stays silent.
    threading.Thread(target=connect, daemon=True).start()
    try:
        client = opened.result(CONNECT_S + 2)
    except Exception as error:
        cause = error.__cause__ or error
        raise UsageError(
            f"{address}: no Dask scheduler answers ({one_line(cause, 160)}); check the address, and that it runs"
        ) from None
    try:
        yield client
    finally:
        with contextlib.suppress(OSError):
            client.close(timeout=2)


def _read_address(file: str) -> str:
    try:
        return str(json.loads(Path(file).expanduser().read_bytes())["address"])
    except OSError as error:
        raise UsageError(
            f"{file}: {error.strerror}; --scheduler takes a scheduler file, or an address like tcp://host:8786"
        ) from None
    except (ValueError, KeyError, TypeError):
        raise UsageError(f'{file}: is not a Dask scheduler file, which is JSON with an "address"') from None
