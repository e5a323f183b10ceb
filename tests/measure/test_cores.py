"""Which CPUs a worker with few threads is confined to."""

import pytest
from harness import write

from npbench import machine


@pytest.mark.parametrize(
    ("siblings", "sockets", "allowed", "expected"),
    [
        (["0-1", "0-1", "2-3", "2-3"], "0000", [0, 1, 2, 3], [0, 2, 1, 3]),
        (["0,2", "1,3", "0,2", "1,3"], "0000", [0, 1, 2, 3], [0, 1, 2, 3]),
        (["0-1", "0-1", "2-3", "2-3"], "0000", [1, 2, 3], [1, 2, 3]),
        (["0-1", "0-1", "2", "3"], "0000", [0, 1, 2, 3], [0, 2, 3, 1]),
        (["0", "1", "2", "3"], "0101", [0, 1, 2, 3], [0, 2, 1, 3]),
        ([], "", [3, 1], [3, 1]),
    ],
)
def test_physical_cores_come_before_their_hyperthreads(tmp_path, siblings, sockets, allowed, expected):
    for cpu, (listed, socket) in enumerate(zip(siblings, sockets, strict=True)):
        write(tmp_path / f"cpu{cpu}" / "topology" / "thread_siblings_list", f"{listed}\n")
        write(tmp_path / f"cpu{cpu}" / "topology" / "physical_package_id", f"{socket}\n")
    assert machine.spread(allowed, tmp_path) == expected
