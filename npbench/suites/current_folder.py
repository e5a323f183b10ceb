"""The suite in the current folder, in which NPBench's scripts expect to find their names."""

import os

from npbench.suites.catalog import Catalog


def folders() -> list[str]:
    return [os.getcwd()] if os.path.isdir("bench_info") or os.path.isdir("framework_info") else []


def catalog() -> Catalog:
    return Catalog(folders())
