"""The schema. A released migration never changes: add the next one."""

from sqlite_utils import Database, Migrations

MIGRATIONS = Migrations("npbench")
VERSION = 1  # how many there are; also the file's `user_version`

_LABELS = """
    CAST(runs.started AS INTEGER) AS timestamp, short_name AS benchmark, kind,
    COALESCE(NULLIF(domain, ''), 'Other') AS domain, dwarf
"""


@MIGRATIONS(name="001_runs_cells_trials")
def _runs_cells_trials(db: Database) -> None:
    db.create_table(
        "runs",
        {"id": str, "started": float, "label": str, "machine": str, "numpy": str, "git_commit": str}
        | dict.fromkeys(("hardware", "environment", "plan"), str),
        pk="id",
    )
    db.create_table(
        "cells",
        dict.fromkeys(
            ("id", "run", "benchmark", "suite", "digest", "short_name", "kind", "domain", "dwarf"), str
        )
        | dict.fromkeys(("preset", "overrides", "parameters", "framework", "full_name", "version"), str)
        | dict.fromkeys(("variant", "origin", "mode", "source"), str)
        | dict.fromkeys(("threads", "lines", "lines_changed"), int),
        pk="id",
        foreign_keys=[("run", "runs", "id")],
    )
    db.create_table(
        "trials",
        {
            "id": str,
            "cell": str,
            "round": int,
            "finished": float,
            "status": str,
            "reason": str,
            "samples": int,
        }
        | dict.fromkeys(("median_s", "load_s", "first_call_s", "crowding"), float)
        | {"outliers": int, "peak_memory": int}
        | dict.fromkeys(
            ("cache", "settings", "latency", "output", "samples_ns"), str
        ),  # The long ones last: rarely read.
        pk="id",
        foreign_keys=[("cell", "cells", "id")],
    )
    db.table("cells").create_index(["run"])
    db.table("cells").create_index(["benchmark", "framework"])
    db.table("trials").create_index(["cell"])
    # NPBench's tables. Its plot pools the rows of a preset, so changed parameters get a preset of their own.
    db.create_view(
        "results",
        f"""
        SELECT trials.rowid * 10000000 + sample.key AS id, {_LABELS},
            preset || CASE overrides WHEN '' THEN '' ELSE ', ' || overrides END AS preset,
            'main' AS mode, framework, version, variant AS details,
            NOT EXISTS (SELECT 1 FROM trials AS other WHERE other.cell = cells.id AND other.status != 'ok')
                AS validated,
            sample.value / 1e9 AS time
        FROM trials JOIN cells ON cells.id = trials.cell JOIN runs ON runs.id = cells.run,
            json_each(trials.samples_ns) AS sample
        WHERE cells.mode = 'plain'
        """,
    )
    db.create_view(
        "lcounts",
        f"""
        SELECT cells.rowid AS id, {_LABELS}, 'main' AS mode, framework, version, variant AS details,
            lines AS count, lines_changed AS npdiff
        FROM cells JOIN runs ON runs.id = cells.run
        WHERE lines IS NOT NULL
        """,
    )
