"""Runs lit and FileCheck tests. It takes lit's flags, and LIT_OPTS.

pylit smoke/                      run a directory of tests
pylit smoke/a.c -a                run one, and show all that it printed
pylit smoke/ --all-lanes          run on every compiler in pylit.toml
pylit smoke/ -s -o results.json   print only the failures, and keep the results
"""

import argparse
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence

from pylit import __version__
from pylit.cli import COMMANDS, _output_flags, _run_flags
from pylit.cli._parser import SLOWEST_FLAG
from pylit.cli._suite_flags import add_suite_flags
from pylit.model.errors import PylitError, did_you_mean
from pylit.model.events import RunEnded
from pylit.model.test import Test
from pylit.report.notes import StderrNotes
from pylit.run.interrupts import RaisingInterrupts
from pylit.session import Session
from pylit.system.files import read_bytes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    others = "".join(f"\n  {name:12}{purpose}" for name, purpose in COMMANDS.items() if name != "run")
    parser.usage = "pylit [run] [flags] PATH...\n       pylit COMMAND --help"
    parser.description = f"{parser.description}\ncommands:{others}"
    parser.add_argument("paths", nargs="*", metavar="PATH", help="a test, a directory of tests, or @FILE of arguments")
    parser.add_argument("--version", action="version", version=f"pylit {__version__}")
    add_suite_flags(parser)
    _run_flags.add_selection_flags(parser)
    _run_flags.add_execution_flags(parser)
    reports = _output_flags.add_output_flags(parser)
    reports("--keep-output", action="store_true", help="with -o: keep the text that was checked, for compare's diffs")


def with_lit_conventions(words: list[str]) -> list[str]:
    """Adds LIT_OPTS, which overrides the command line, reads `@FILE`s, and the value of `--time-tests=`."""
    if extra := os.environ.get("LIT_OPTS"):
        import shlex

        try:
            cut = words.index("--") if "--" in words else len(words)
            words = [*words[:cut], *shlex.split(extra), *words[cut:]]
        except ValueError as error:
            raise PylitError(f"LIT_OPTS cannot be read: {str(error).lower()}", hint="Quote it as in a shell.") from None
    slowest, words = "--time-tests=", list(_with_argument_files(words, ()))
    return [f"{SLOWEST_FLAG}={w.removeprefix(slowest)}" if w.startswith(slowest) else w for w in words]


def _with_argument_files(words: Sequence[str], reading: tuple[str, ...]) -> Iterator[str]:
    for word in words:
        if not word.startswith("@"):
            yield word
            continue
        path = word[1:]
        try:
            data, real = read_bytes(path), os.path.realpath(path)
        except (OSError, ValueError) as error:
            hint = f"@FILE stands for the arguments in a file. For a test of this name, write ./{word}."
            raise PylitError(f"cannot be read: {getattr(error, 'strerror', error)}", path, hint=hint) from None
        if real in reading:
            raise PylitError("this file of arguments leads back to itself", path, hint=f"Remove the line {word}.")
        if b"\0" in data:
            raise PylitError("is not a text file", path, hint="Save it as UTF-8, with one argument on each line.")
        lines = data.removeprefix(b"\xef\xbb\xbf").splitlines()
        yield from _with_argument_files(list(map(os.fsdecode, lines)), (*reading, real))


def main(args: argparse.Namespace) -> int:
    _output_flags.guard_streams(args)
    args.paths = [path for path in args.paths if path] or args.paths  # a blank line is not the current directory
    interrupts = RaisingInterrupts()
    try:
        with interrupts:
            if args.watch and not (args.show_tests or args.show_suites or args.show_used_features):
                from pylit.cli._watch import Watch

                return Watch(args.paths, lambda changed: _run(args, changed)).run()
            return _run(args, None)
    except KeyboardInterrupt:
        return 128 + (interrupts.received or signal.SIGINT)


def _run(args: argparse.Namespace, changed: Callable[[Sequence[Test]], list[Test]] | None) -> int:
    notes = StderrNotes("debug" if args.debug else args.diagnostic_level)
    request, wanted, pace = _run_flags.request(args), _run_flags.selection(args), _run_flags.pace(args)
    session = Session(request, notes)
    found = discover(session, notes)
    if args.show_tests or args.show_suites or args.show_used_features:
        from pylit.report import listing

        print(*listing.lines(found, args.show_suites, args.show_tests, args.show_used_features), sep="\n")
        return 0
    chosen = session.choose(found, wanted)
    if not chosen.matched and not args.allow_empty_runs:
        cause = f"the filter did not match any tests (of {len(found)} discovered)"
        raise PylitError(cause, hint="See their names with --show-tests, or accept this with --allow-empty-runs.")
    if wanted.shard and chosen.matched and not chosen.tests:
        notes.warning("this shard does not contain any tests: fewer shards would do")
    if changed:
        chosen = chosen._replace(tests=changed(chosen.tests), excluded=[])
        if not chosen.tests:
            return 0
    consumers = _output_flags.consumers(args, session)
    if request.update_tests and not request.options.no_execute:
        from pylit.authoring.update.during_run import Updating
        from pylit.authoring.update.trial import Trial

        updating = Updating(Trial(session, request.options, pace.workers), consumers, notes)
        run = session.run_chosen(chosen.tests, chosen.excluded, request.options, pace, [updating], wanted.shard)
        return _exit_code(updating.finish(run), notes, args.ignore_fail)
    run = session.run_chosen(chosen.tests, chosen.excluded, request.options, pace, consumers, wanted.shard)
    return _exit_code(run, notes, args.ignore_fail)


def discover(session: Session, notes: StderrNotes) -> list[Test]:
    paths = session.request.paths
    if not paths:
        raise PylitError("no tests were named", hint="Give a path, as in `pylit smoke/`, or see `pylit --help`.")
    session.finish_interrupted_moves()
    try:
        found = session.discover()
    except PylitError as error:
        if error.file == paths[0] and not os.path.lexists(paths[0]):
            misplaced = paths[0] in COMMANDS and f"A command comes before its flags, as in `pylit {paths[0]} ...`."
            error.hint = misplaced or did_you_mean(paths[0], [*COMMANDS, *os.listdir()]) or error.hint
        raise
    if notes.errors:
        raise PylitError(f"the configuration reported {notes.errors} error(s)", hint="Mend what is named above.")
    if not found:
        raise PylitError(
            f"did not discover any tests in {', '.join(paths)}",
            hint="A test is a file with a RUN: line (or with one of the suite's `suffixes`), "
            "or a directory whose Makefile sets TESTNAME.",
        )
    return found


def _exit_code(run: RunEnded, notes: StderrNotes, ignore_failures: bool) -> int:
    if run.signal:
        return 128 + run.signal
    if notes.errors:
        return 2
    if not run.ok and not run.cut_short and ignore_failures:
        print("Exiting with 0 though tests failed, because of --ignore-fail.", file=sys.stderr)
        return 0
    return 0 if run.ok else 1
