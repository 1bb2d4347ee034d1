"""The flags of every command that finds and runs tests."""

import argparse
import os

from pylit.cli._parser import positive, seconds
from pylit.model.options import Request, RunOptions, parse_params


def add_suite_flags(parser: argparse.ArgumentParser, title: str = "setting the suite up") -> None:
    add = parser.add_argument_group(title).add_argument
    add("--lane", action="append", default=[], metavar="NAME", help="run under this lane; may be repeated")
    add("--all-lanes", action="store_true", help="run under every lane")
    add(
        *("-j", "--threads", "--workers"),
        dest="workers",
        type=positive,
        default=os.environ.get("LIT_MAX_WORKERS") or None,
        metavar="N",
        help="run N tests at once (LIT_MAX_WORKERS; one for each core)",
    )
    add("--timeout", type=seconds, metavar="TIME", help="end a test after this long, as in 90 or 2m; 0 is no limit")
    add("-D", "--param", action="append", default=[], metavar="NAME=VALUE", help="set a lit configuration's parameter")
    add("--path", action="append", default=[], metavar="DIR", help="put this directory in front of the tests' PATH")
    add("--config-prefix", metavar="NAME", help="look for NAME.cfg in place of lit.cfg")


def suite_request(args: argparse.Namespace, paths: list[str]) -> Request:
    return Request(
        paths=tuple(paths),
        lanes=tuple(args.lane),
        all_lanes=args.all_lanes,
        params=parse_params(args.param),
        extra_path=tuple(map(os.path.abspath, args.path)),
        config_prefix=args.config_prefix or "lit",
        options=RunOptions(timeout=args.timeout),
    )
