"""The schema. A released migration never changes: add the next one, and count it in `formats.VERSION`."""

from sqlite_utils import Database, Migrations

MIGRATIONS = Migrations("npbench")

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


@MIGRATIONS(name="002_hosts_sources_metrics")
def _hosts_sources_metrics(db: Database) -> None:
    db.create_table(
        "hosts",
        dict.fromkeys(("id", "run", "host", "machine", "numpy", "hardware", "environment"), str),
        pk="id",
        foreign_keys=[("run", "runs", "id")],
    )
    db.create_table("sources", {"id": str, "text": str}, pk="id")
    db.table("cells").add_column("host", str, not_null_default="")
    db.table("trials").add_column("metrics", str)


@MIGRATIONS(name="003_imported_rows")
def _imported_rows(db: Database) -> None:
    """Keep NPBench's own rows, show them in the views, and take its inserts into those."""
    labels: dict[str, type] = {"timestamp": int} | dict.fromkeys(
        ("benchmark", "kind", "domain", "dwarf"), str
    )
    port = dict.fromkeys(("mode", "framework", "version", "details"), str)
    tables: dict[str, dict[str, type]] = {
        "results": labels | {"preset": str} | port | {"validated": int, "time": float},
        "lcounts": labels | port | {"count": int, "npdiff": int},
    }
    db.create_table("imported_state", {"stale": int}).insert({"stale": 1})
    for view, columns in tables.items():
        table, names = f"imported_{view}", ", ".join(["id", *columns])
        if not db.table(table).exists():  # In a file of NPBench's, it is that file's table under a new name.
            db.create_table(table, {"id": int} | columns, pk="id")
        db.execute(f"ALTER TABLE {table} ADD COLUMN imported_from TEXT")
        # Our ids stay clear of theirs.
        ours = (
            db.view(view).schema.partition(" AS ")[2].replace("cells.rowid AS", "cells.rowid * 10000000 AS")
        )
        db.execute(f"DROP VIEW {view}")
        db.create_view(view, f"SELECT {names} FROM {table} UNION ALL {ours} AND origin IS NOT 'imported'")
        db.execute(
            f"CREATE TRIGGER {view}_insert INSTEAD OF INSERT ON {view} BEGIN "
            f"INSERT INTO {table} ({names}) VALUES (NEW.{names.replace(', ', ', NEW.')}); END"
        )
        for change in ("insert", "update", "delete"):
            db.execute(
                f"CREATE TRIGGER {table}_{change} AFTER {change} ON {table} "
                "BEGIN UPDATE imported_state SET stale = 1 WHERE NOT stale; END"
            )
    db.table("hosts").create_index(["run"])


@MIGRATIONS(name="004_offered_ports")
def _offered_ports(db: Database) -> None:
    db.table("cells").add_column("offered", str)


@MIGRATIONS(name="005_dtype")
def _dtype(db: Database) -> None:
    db.table("cells").add_column("dtype", str, not_null_default="native")
    db.table("trials").add_column("relative_error", float)
    db.table("trials").add_column("numpy_relative_error", float)
    # As changed parameters do, another dtype gets a preset of its own. Dropping a view drops its trigger.
    (trigger,) = db.execute("SELECT sql FROM sqlite_master WHERE name = 'results_insert'").fetchone()
    view = db.view("results").schema.replace(
        " END AS preset", " END || CASE dtype WHEN 'native' THEN '' ELSE ', ' || dtype END AS preset"
    )
    for statement in ("DROP VIEW results", view, trigger):
        db.execute(statement)
