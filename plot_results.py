"""Write the heatmap of speedups to heatmap.pdf, with NPBench's flags."""

import sys

from npbench.cli.scripts import plot_results

if __name__ == "__main__":
    sys.exit(plot_results())
