"""A run's rows as an archive holds them: without secrets, folders, hosts' names and what workers printed."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from npbench import cache, redaction
from npbench.measure.source_files import Root
from npbench.report.privacy import Veil
from npbench.reproduce.stored_run import place_in_archive, relocated
from npbench.results.store import rows


def host_alias(run: str, host: str) -> str:
    """By this a host still knows its own run."""
    return host and cache.digest(run, host)


def for_strangers(stored: rows.Rows, secrets: Sequence[str]) -> rows.Rows:
    veil = Veil(rows.places(stored).values())

    def clean(table: str, row: dict[str, Any]) -> dict[str, Any]:
        new = {name: rows.column(value) for name, value in row.items()}
        run = row.get("run", row["id"])
        if "host" in row:
            new["host"] = host_alias(run, row["host"])
        if table == "hosts":
            new["id"] = f"{row['run']} {new['host']}"
        if table == "trials":
            reason = redaction.message(row["reason"], os.environ, secrets)
            new |= {"output": "", "reason": veil.values(reason, message=True)}
            new["metrics"] = rows.column(veil.values(json.loads(row["metrics"] or "null")))
        if table in ("runs", "hosts"):
            software = json.loads(row["environment"])
            new["environment"] = rows.column(software | {"host": host_alias(run, software.get("host", ""))})
        if table == "runs":
            new["plan"] = rows.column(_without_folders(json.loads(row["plan"])))
        return new

    return rows.mapped(stored, clean)


def _without_folders(plan: dict[str, Any]) -> dict[str, Any]:
    roots = [Root(**root) for root in plan.get("sources", ())]
    moved = relocated(
        plan, {root.folder: Path("/", place_in_archive(n, root)) for n, root in enumerate(roots)}
    )
    return moved | {"home": ""} if "home" in plan and moved["home"] == plan["home"] else moved
