"""`python -m plait`."""

import sys

from plait._src.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
