"""How each cell has fared over the stored runs."""

from npbench.arguments import positive
from npbench.records import Findings
from npbench.regress.options import HistoryOptions
from npbench.results import queries, series
from npbench.results.store import history_rows
from npbench.results.store.database import Store


def history(options: HistoryOptions) -> Findings[series.Series]:
    share = positive("threshold", options.threshold) / 100
    with Store(options.db) as store:
        found = series.build(history_rows.read(store), share)
    found = queries.narrowed(found, options, f"{options.db}: has no series")
    return Findings(queries.named(found, options), series.COLUMNS)
