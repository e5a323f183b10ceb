"""Measure one benchmark on one framework, with NPBench's flags."""

import sys

try:
    from npbench.compat import script
except KeyboardInterrupt:
    sys.exit(130)

if __name__ == "__main__":
    sys.exit(script("run_benchmark"))
