"""Write the code lines of each port, and those changed against NumPy, to lines.pdf."""

import sys

from npbench.cli.scripts import plot_lines

if __name__ == "__main__":
    sys.exit(plot_lines())
