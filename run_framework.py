"""Measure every benchmark on one framework, with NPBench's flags."""

import sys

from npbench.cli import script

if __name__ == "__main__":
    sys.exit(script("run_framework"))
