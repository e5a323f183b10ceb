"""One file from a web server or from Hugging Face, with a sign of life for each piece that arrives."""

import logging
import shutil
import urllib.parse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from npbench import redaction
from npbench.errors import one_line
from npbench.models.hooks import Failure

_HUB = "hf://"
_HUB_FORM = "hf://[datasets/]OWNER/NAME[@REVISION]/FILE"
_STALL_S = 60


def file_name(address: str) -> str:
    path = address if address.startswith(_HUB) else urllib.parse.unquote(urllib.parse.urlsplit(address).path)
    return Path(path).name or "file"


def download(address: str, target: Path, beat: Callable[[], None]) -> None:
    # The libraries are imported late: a backend's own interpreter needs them only if a hook fetches.
    if address.startswith(_HUB):
        # A copy, because ONNX refuses weights that are links, and the Hub's cache holds nothing else.
        shutil.copyfile(_from_hub(address, _progress_bar(beat)), target)
    elif address.lower().startswith(("http://", "https://")):
        _from_web(address, target, _progress_bar(beat))
    else:
        raise Failure(f"{redaction.urls(address)}: give a path, an HTTP or HTTPS URL, or {_HUB_FORM}")


def _from_hub(address: str, bar: type) -> str:
    """The file in the Hub's own cache, which other programs share and which needs no network once it is there."""
    from huggingface_hub import errors, hf_hub_download, parse_hf_uri

    try:
        place = parse_hf_uri(address)
    except errors.HfUriError as error:
        raise Failure(f"{address}: should be like {_HUB_FORM}. {error.msg}") from None
    if not (place.is_repo and place.path_in_repo):
        raise Failure(f"{address}: names no file in a repository; it should be like {_HUB_FORM}")
    try:
        return hf_hub_download(
            place.id, place.path_in_repo, repo_type=place.type, revision=place.revision, tqdm_class=bar
        )
    except errors.LocalEntryNotFoundError as error:
        raise Failure(
            f"{address}: is not in HF_HOME, and Hugging Face does not provide it ({_cause(error)}); "
            "run this once on a machine that has a network and shares that folder"
        ) from error
    except Exception as error:  # Its HTTP client and its Xet client each have errors of their own.
        raise Failure(f"{address}: the download failed and was discarded: {one_line(error)}") from error


def _from_web(address: str, target: Path, bar: type) -> None:
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.WARNING)  # It would print the URL, which may hold a password.
    # Without the header, an archive could arrive unpacked and fail its checksum.
    client = pooch.HTTPDownloader(bar(), 2**16, timeout=_STALL_S, headers={"Accept-Encoding": "identity"})
    try:
        pooch.retrieve(address, None, target.name, target.parent, downloader=client)
    except (OSError, ValueError) as error:
        cause = (
            f"HTTP {error.response.status_code}"
            if isinstance(error, requests.HTTPError) and error.response is not None
            else _cause(error)
        )
        raise Failure(redaction.urls(f"{address}: the download failed and was discarded: {cause}")) from None
    target.chmod(target.parent.stat().st_mode & 0o666)  # It was a private temporary file.


def _cause(error: BaseException) -> str:
    """The innermost error. Those around it repeat the URL's path and query."""
    while (inner := error.__cause__ or error.__context__) is not None:
        error = inner
    return one_line(error, 120)


def _progress_bar(beat: Callable[[], None]) -> type:
    """Both libraries report their progress to a class like tqdm's. This one draws nothing."""
    from tqdm import tqdm

    class Heartbeat(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})

        def __bool__(self) -> bool:
            return True  # Also where the size is unknown.

        def update(self, n: float | None = 1) -> None:
            beat()

    return Heartbeat
