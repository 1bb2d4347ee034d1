"""Reports checks and directives that can never fire, without running any test.

Each finding is printed as `file:line: message [rule]`. It exits with 1 if there is one. To silence a finding, put a
comment that says `pylit-lint: ignore` on the line above it.
"""

import argparse
import sys

from pylit.authoring.lint import lint
from pylit.model.errors import PylitError
from pylit.model.options import Request, parse_params
from pylit.session import Session
from pylit.system.files import shown
from pylit.system.terminal import printable
from pylit.system.wording import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a test, a check file or a directory")
    parser.add_argument("--portable", action="store_true", help="also report what LLVM's tools would ignore or refuse")
    parser.add_argument(
        "-D", "--param", action="append", default=[], metavar="NAME=VALUE", help="a parameter for lit configurations"
    )


def main(args: argparse.Namespace) -> int:
    session = Session(Request(all_lanes=True, params=parse_params(args.param), launch=args.launch))
    findings, file_count = lint(args.paths, session, session.notes, args.portable)
    if not file_count and not findings:
        raise PylitError(f"no tests under {', '.join(args.paths)}", hint="Give the path of a test or of a suite.")
    for file, line, rule, message in findings:
        print(printable(f"{shown(file)}:{line}: {message} [{rule}]"))
    sys.stdout.flush()  # so that the count comes last, even where both streams go to one log
    count = counted(len(findings), "finding") if findings else "No findings"
    print(f"{count} in {counted(file_count, 'file')}.", file=sys.stderr)
    return 1 if findings else 0
