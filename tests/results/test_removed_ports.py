"""A port that has been deleted leaves the latest cells; one that a run merely did not ask for stays."""

import json
import random

import pages
from harness import REFERENCE, Suite, write
from stored import Stored

import npbench
from npbench.results import summaries
from npbench.results.store import latest_cells
from npbench.results.store.database import Store

LISTING = """
    from npbench.infrastructure import Framework

    class Listing(Framework):
        def implementations(self, bench):
            return [(bench.function(path), name) for path, name in bench.port_files("toy")]
"""


def variants(framework="toy", **filters):
    table = npbench.results(**filters)
    return sorted(table[table.framework == framework].variant)


def test_a_deleted_port_is_retired_at_every_size_and_a_filtered_one_is_not(suite, tmp_path):
    extension = Suite(tmp_path / "more")
    write(extension.root / "suite.json", json.dumps({"name": "more", "extends": ["lab"]}))
    extension.port("theirs")
    suite.port(), suite.port("other")
    quick = suite.port("quick", REFERENCE + "    # This one goes.\n")

    def run(*suites, **options):
        return npbench.run("axpy", "toy", suites=[suite.root, *suites], repeat=1, **options)

    run(extension.root, label="first", db="first.db")
    quick.unlink()
    run(preset="tiny", variants="default", db="second.db")  # It knows nothing of the first.
    npbench.merge(["second.db", "first.db"])
    assert variants(preset="S") == ["default", "other", "theirs"]
    assert variants(run="first") == ["default", "other", "quick", "theirs"]
    assert "quick" not in set(npbench.report().variant) and "This one goes" not in pages.text()
    series = npbench.history(frameworks="toy", preset="S")
    assert dict(zip(series.variant, series.status, strict=True)) == {
        **dict.fromkeys(["default", "other", "theirs"], "ok"),
        "quick": "removed",
    }

    npbench.replay("last")  # It looks only for the ports of then.
    run(origin="derived", preset="tiny")
    assert variants(preset="S") == ["default", "other", "theirs"]
    (extension.kernels / "axpy" / "axpy_toy_theirs.py").unlink()
    run(extension.root, preset="tiny", variants="default")
    assert variants(preset="S") == ["default", "other"]


def test_a_class_that_lists_its_own_ports_loses_them_too(suite):
    write(suite.root / "listing.py", LISTING)
    suite.framework(**{"class": "listing.py:Listing"})
    suite.port()
    quick = suite.port("quick")
    npbench.run("axpy", "toy", suites=suite.root, repeat=1)
    assert variants() == ["default", "quick"]
    quick.unlink()
    npbench.run("axpy", "toy", suites=suite.root, repeat=1)
    assert variants() == ["default"]


def offering(*names):
    return {"suite": "lab", "searched": ["lab"], "ports": [[name, "written"] for name in sorted(names)]}


def test_a_removed_port_has_no_open_regression_and_stays_on_another_machine(home):
    with Stored() as db:
        db.run(machine="other").cell("x", 1, variant="quick")
        for result in (1, "invalid"):
            db.run().cell("x", result, variant="quick")
    assert any(npbench.history().regressions.map(len))
    with Stored(start=2e9) as db:
        db.run().cell("x", 2, offered=offering("default"))
    assert not any(npbench.history().regressions.map(len))
    assert (variants("x", machine="m"), variants("x", machine="other")) == (["default"], ["quick"])


def test_reading_only_the_newest_cells_retires_the_same_ports(home):
    luck = random.Random(1)
    with Stored() as db:
        for _ in range(40):
            db.run()
            for benchmark in "abcdefgh":
                names = luck.sample("uvw", luck.randint(1, 3))
                offered = luck.choice([None, offering(*names)])
                db.cell("x", 1, benchmark=benchmark, variant=names[0], offered=offered)
    with Store("npbench.db") as store:
        few, whole = (
            summaries.latest(summaries.summarise(rows)) for rows in (latest_cells.read(store), store.read())
        )
    assert sorted(map(json.dumps, few)) == sorted(map(json.dumps, whole)) and len(whole) < 3 * 8
