"""Sending a server the runs that it lacks."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from npbench.arguments import texts
from npbench.errors import UsageError
from npbench.results import words
from npbench.results.store import from_npbench, merging, rows
from npbench.results.store.database import Store
from npbench.share import client, dana, outgoing
from npbench.share.options import PushOptions


def push(options: PushOptions) -> dict[str, Any]:
    """How many runs, cells and trials were new to the server; for Dana, what `dana.feed` returns."""
    variable = client.TOKEN if options.dana is None else dana.TOKEN
    with client.Server(options.url, variable, options.allow_http) as server, Store(options.db) as store:
        runs = list(dict.fromkeys(map(store.resolve_run, texts(options.runs)))) or [
            run["id"] for run in store.runs()
        ]
        if options.dana is not None:
            return dana.feed(server, options.dana, store, runs, texts(options.suites))
        # They are made anew from NPBench's own rows whenever those change, which would delete them there.
        made = store.query("SELECT DISTINCT run FROM cells WHERE origin = ?", [from_npbench.ORIGIN])
        theirs = {row["run"] for row in made}.intersection(runs)
        held = outgoing.fingerprints(store, [run for run in runs if run not in theirs])
        answer = server.ask("POST", "/api/lacking", "runs", "max_bytes", json=held)
        lacking = (outgoing.whole(store, run, texts(options.suites)) for run in held if run in answer["runs"])
        added = Counter(dict.fromkeys(merging.COUNTED, 0))
        notes = [
            f"not pushed: {words.count(len(theirs), 'run')} of NPBench's; take those in with `npbench merge` there"
        ] * bool(theirs)
        problems: list[str] = []
        for batch in _batches(lacking, answer["max_bytes"], problems):
            try:
                added.update(server.ask("POST", "/api/runs", *merging.COUNTED, data=_encoded(batch)))
            except UsageError as error:
                done = f" (before that, it stored {words.count(added['runs'], 'run')})" * bool(added["runs"])
                raise UsageError(f"{error}{done}") from None
    return {"url": server.address, **added, "notes": notes, "problems": problems}


def _batches(runs: Iterable[rows.Rows], limit: int, problems: list[str]) -> Iterator[rows.Rows]:
    """As many whole runs at a time as fit the server's limit. One that fits nowhere is added to `problems`."""
    batch: list[rows.Rows] = []
    filled = 0
    for run in runs:
        if (size := len(_encoded(run))) > limit:
            problems.append(
                f"run {run['runs'][0]['id']}: was not pushed, as its {size / 1e6:.3g} MB are over the server's "
                f"limit of {limit / 1e6:g} MB; start the server with a larger --max-upload"
            )
            continue
        if filled + size > limit:
            yield rows.joined(*batch)
            batch, filled = [], 0
        batch.append(run)
        filled += size
    if batch:
        yield rows.joined(*batch)


def _encoded(batch: rows.Rows) -> bytes:
    return json.dumps(batch, separators=(",", ":")).encode()
