"""Write the code lines of each port, and those changed against NumPy, to lines.pdf."""

import sys

from npbench.cli import script

if __name__ == "__main__":
    sys.exit(script("plot_lines"))
