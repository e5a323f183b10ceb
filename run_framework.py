"""Measure every benchmark on one framework, with NPBench's flags."""

import sys

from npbench.cli.scripts import run_framework

if __name__ == "__main__":
    sys.exit(run_framework())
