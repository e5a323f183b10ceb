"""Write the code lines of each port, and those changed against NumPy, to lines.pdf."""

import sys

try:
    from npbench.compat import script
except KeyboardInterrupt:
    sys.exit(130)

if __name__ == "__main__":
    sys.exit(script("plot_lines"))
