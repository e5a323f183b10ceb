"""Reaching a Dask scheduler, or saying quickly why not."""

import asyncio
import contextlib
import json
import logging
import re
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from npbench.errors import UsageError, one_line

CONNECT_S = 5


@contextlib.contextmanager
def connected(scheduler: str) -> Iterator[Any]:
    """A client of the scheduler at this address, or in this scheduler file. TLS comes from Dask's settings."""
    address = scheduler if re.fullmatch(r"\w+://.+|[^/]+:\d+", scheduler) else _read_address(scheduler)
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--scheduler needs Dask; pip install '.[cluster]' in the clone") from None
    with _quiet_dask():
        try:
            with ThreadPoolExecutor(1) as thread:  # A notebook's own thread runs an event loop already.
                thread.submit(asyncio.run, asyncio.wait_for(_greet(address), CONNECT_S + 1)).result()
            client = Client(address, timeout=CONNECT_S, set_as_default=False)
        except Exception as error:
            cause = one_line(error.__cause__ or error, 160)
            raise UsageError(
                f"{address}: no Dask scheduler answers ({cause}); check the address, and Dask's TLS settings"
            ) from None
        try:
            yield client
        finally:
            with contextlib.suppress(OSError):
                client.close(timeout=2)


async def _greet(address: str) -> None:
    """A `Client` would wait for ever at a port that accepts and stays silent, and is slow to give up otherwise."""
    from distributed import Security, rpc

    security = Security().get_connection_args("client")
    async with rpc(address, connection_args=security, timeout=CONNECT_S) as scheduler:
        if (kind := (await scheduler.identity())["type"]) != "Scheduler":
            raise ConnectionError(f"a {kind} does")


@contextlib.contextmanager
def _quiet_dask() -> Iterator[None]:
    """We say in one line what it would in fifty. Only its table of mismatched versions gets through."""
    from distributed.versions import VersionMismatchWarning

    loggers = [logging.getLogger(name) for name in ("distributed", "distributed.client")]
    levels = [logger.level for logger in loggers]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="distributed")
        warnings.filterwarnings("default", category=VersionMismatchWarning)
        for logger in loggers:
            logger.setLevel(logging.CRITICAL)
        try:
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)


def _read_address(file: str) -> str:
    try:
        return str(json.loads(Path(file).expanduser().read_bytes())["address"])
    except OSError as error:
        raise UsageError(
            f"{file}: {error.strerror}; --scheduler takes a scheduler file, or an address like tcp://host:8786"
        ) from None
    except (ValueError, KeyError, TypeError):
        raise UsageError(f'{file}: is not a Dask scheduler file, which is JSON with an "address"') from None
