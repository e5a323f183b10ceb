"""Write the heatmap of speedups to heatmap.pdf, with NPBench's flags."""

import sys

from npbench.cli import script

if __name__ == "__main__":
    sys.exit(script("plot_results"))
