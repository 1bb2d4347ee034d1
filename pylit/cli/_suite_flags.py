"""The flags that say how to set a suite up: its lanes, its parameters and its tools.

Every command that finds and runs tests has them: `run`, `update`, `compare` and `ctest`.
"""

import argparse
import os

from pylit.cli._parser import positive, seconds
from pylit.model.options import Request, RunOptions, parse_params


def add_suite_flags(parser: argparse.ArgumentParser, title: str = "setting the suite up") -> None:
    add = parser.add_argument_group(title).add_argument
    add("--lane", action="append", default=[], metavar="NAME", help="run on this lane; may be repeated")
    add("--all-lanes", action="store_true", help="run on every lane")
    add(
        "-j",
        "--threads",
        "--workers",
        dest="workers",
        type=positive,
        default=os.environ.get("LIT_MAX_WORKERS") or None,
        metavar="N",
        help="run N tests at once (default: $LIT_MAX_WORKERS, or one for each core)",
    )
    add("--timeout", type=seconds, metavar="TIME", help="stop a test after this long, as in 90 or 2m; 0 means no limit")
    add("-D", "--param", action="append", default=[], metavar="NAME=VALUE", help="set a lit configuration's parameter")
    add("--path", action="append", default=[], metavar="DIR", help="put this directory in front of the tests' PATH")
    add("--config-prefix", metavar="NAME", help="look for NAME.cfg in place of lit.cfg")


def suite_request(args: argparse.Namespace, paths: list[str]) -> Request:
    """Returns the request to find the tests at `paths`, under the flags above."""
    return Request(
        paths=tuple(paths),
        lanes=tuple(args.lane),
        all_lanes=args.all_lanes,
        params=parse_params(args.param),
        launch=args.launch,
        extra_path=tuple(map(os.path.abspath, args.path)),
        config_prefix=args.config_prefix or "lit",
        options=RunOptions(timeout=args.timeout),
    )
