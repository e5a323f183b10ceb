import sys

try:
    from npbench.cli import main
except KeyboardInterrupt:
    sys.exit(130)

sys.exit(main())
