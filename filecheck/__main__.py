"""Lets `python -m filecheck` run the command."""

import sys

from filecheck.cli import main

if __name__ == "__main__":
    sys.exit(main())
