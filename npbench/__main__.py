import sys

from npbench.cli import main

sys.exit(main())
