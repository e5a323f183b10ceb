"""All that a database holds of one run."""

from npbench.results.store.database import Store
from npbench.results.store.rows import Rows, joined, only


def whole_run(store: Store, run: str) -> Rows:
    """With raw samples and sources, and with no row of another run."""
    queries = {
        "trials": "SELECT trials.* FROM cells JOIN trials ON trials.cell = cells.id WHERE cells.run = :run",
        "sources": """SELECT * FROM sources WHERE id IN
            (SELECT digest FROM cells WHERE run = :run UNION SELECT source FROM cells WHERE run = :run)""",
    }
    with store.snapshot():
        rest = {table: store.query(query, {"run": run}) for table, query in queries.items()}
        found = joined(store.read(run=run), only(**rest))
    return found | {"runs": [row for row in found["runs"] if row["id"] == run]}
