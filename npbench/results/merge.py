"""Joining databases from many machines."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from npbench.arguments import PathLike, Paths, texts
from npbench.errors import UsageError
from npbench.records import Findings
from npbench.results import words
from npbench.results.store import merging
from npbench.results.store.database import Store

_FINGERPRINTED = ("cpu", "architecture", "cores", "memory_gib", "gpus")


def merge(databases: Paths, db: PathLike) -> Findings[dict[str, Any]]:
    if not (files := texts(databases)):
        raise UsageError("merge: name at least one database to take in")
    for file in files:  # First, so that a bad one leaves `db` as it was, or absent.
        if not os.path.exists(os.path.expanduser(file)):
            raise UsageError(f"{file}: no such database")
        with Store(file) as source:
            source.waiting()
    added = []
    with Store(db, write=True) as target:
        with target.snapshot(write=True):
            for file in files:
                counts = dict.fromkeys(merging.COUNTED, 0)
                if not target.path.samefile(os.path.expanduser(file)):  # as from `merge *.db`
                    with Store(file) as source:
                        counts |= merging.copy(source, target)
                added.append({"file": file} | counts)
            notes = list(_shared_names(target))
        notes += filter(None, [target.finish()])
    return Findings(added, ("file", *merging.COUNTED), {"notes": notes})


def _shared_names(store: Store) -> Iterator[str]:
    """Reports tell machines apart by name, so one `--machine` name on different hardware joins them."""
    kinds: dict[str, dict[str, str]] = defaultdict(dict)
    for row in store.query("SELECT machine, hardware FROM runs UNION SELECT machine, hardware FROM hosts"):
        if (hardware := json.loads(row["hardware"] or "{}")).get("cpu"):
            sizes = [words.count(hardware.get("cores", 0), "core"), f"{hardware.get('memory_gib')} GiB"]
            identity = repr([hardware.get(name) for name in _FINGERPRINTED])
            kinds[row["machine"]][identity] = ", ".join([hardware["cpu"], *sizes, *hardware.get("gpus", ())])
    for name, described in kinds.items():
        if len(described) > 1:
            yield (
                f'the machine name "{name}" stands for different hardware ({"; ".join(described.values())}), '
                "which reports take for one machine; give each a --machine name of its own"
            )
