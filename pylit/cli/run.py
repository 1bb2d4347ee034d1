"""Runs lit and FileCheck tests. It takes lit's flags, on the command line or in LIT_OPTS.

pylit smoke/                      run a directory of tests
pylit smoke/a.c -a                run one, and show all that it printed
pylit smoke/a.c:12                run only the RUN line at line 12
pylit smoke/ --all-lanes          run on every compiler in pylit.toml
pylit smoke/ -s -o results.json   print only the failures, and keep the results
"""

import argparse
import codecs
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence

from pylit import __version__
from pylit.cli import _last_run_flags, _output_flags, _run_flags
from pylit.cli._parser import COMMANDS, SLOWEST_FLAG
from pylit.cli._suite_flags import add_suite_flags
from pylit.model.errors import PylitError, did_you_mean
from pylit.model.events import RunEnded
from pylit.model.test import Test
from pylit.report.notes import StderrNotes
from pylit.run.interrupts import RaisingInterrupts
from pylit.session import Session
from pylit.system.files import read_bytes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """`run` is the default command, so its help is pylit's own, and lists the other commands too."""
    other_commands = "".join(f"\n  {name:12}{purpose}" for name, purpose in COMMANDS.items() if name != "run")
    parser.usage = (
        "pylit [run] [flags] PATH...\n       pylit --launcher SCRIPT [flags] PATH...\n       pylit COMMAND --help"
    )
    parser.description = f"{parser.description}\ncommands:{other_commands}"
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="a test or a directory of tests; @FILE reads arguments from FILE"
    )
    parser.add_argument("--version", action="version", version=f"pylit {__version__}")
    _output_flags.add_baseline_flag(parser)
    add_suite_flags(parser)
    _run_flags.add_selection_flags(parser)
    _last_run_flags.add_flags(parser)
    _run_flags.add_execution_flags(parser)
    _run_flags.add_debugging_flags(parser)
    _output_flags.add_printing_flags(parser)
    _output_flags.add_report_flags(parser, runs_tests=True)


def expand_arguments(words: list[str]) -> list[str]:
    """Applies lit's conventions to a command line before it is parsed: LIT_OPTS, `@FILE` and `--time-tests=N`."""
    expanded = []
    for word in _expand_argument_files(_with_lit_opts(words), being_read=()):
        if word.startswith("--time-tests="):
            word = SLOWEST_FLAG + word.removeprefix("--time-tests")
        expanded.append(word)
    return expanded


def _with_lit_opts(words: list[str]) -> list[str]:
    """The flags in LIT_OPTS go after those of the command line, so that they override them."""
    lit_opts = os.environ.get("LIT_OPTS")
    if not lit_opts:
        return words
    import shlex

    try:
        flags = shlex.split(lit_opts)
    except ValueError as error:
        raise PylitError(f"LIT_OPTS cannot be read: {str(error).lower()}", hint="Quote it as in a shell.") from None
    end_of_flags = words.index("--") if "--" in words else len(words)
    return [*words[:end_of_flags], *flags, *words[end_of_flags:]]


def _expand_argument_files(words: Sequence[str], being_read: tuple[str, ...]) -> Iterator[str]:
    """Replaces each `@FILE` with the file's lines, which may name further files. `being_read` detects a loop."""
    for word in words:
        if not word.startswith("@"):
            yield word
            continue
        path = word.removeprefix("@")
        lines = _read_argument_file(path)
        real_path = os.path.realpath(path)
        if real_path in being_read:
            raise PylitError("this file of arguments leads back to itself", path, hint=f"Remove the line {word}.")
        yield from _expand_argument_files(lines, (*being_read, real_path))


def _read_argument_file(path: str) -> list[str]:
    try:
        data = read_bytes(path)
    except (OSError, ValueError) as error:
        hint = f"@FILE stands for the arguments in a file. For a test of this name, write ./@{path}."
        raise PylitError(f"cannot be read: {getattr(error, 'strerror', error)}", path, hint=hint) from None
    if b"\0" in data:
        raise PylitError("is not a text file", path, hint="Save it as UTF-8, with one argument on each line.")
    return [os.fsdecode(line) for line in data.removeprefix(codecs.BOM_UTF8).splitlines()]


def main(args: argparse.Namespace) -> int:
    _output_flags.guard_streams(args)
    if any(args.paths):  # a blank line in an @FILE must not add the current directory to the run
        args.paths = [path for path in args.paths if path]
    args.rerun = None
    if _last_run_flags.is_asked(args):
        from pylit.cli._last_run_tests import prepare_run

        args.rerun = prepare_run(args)
    interrupts = RaisingInterrupts()
    try:
        with interrupts:
            if args.watch and not _only_lists(args):
                from pylit.cli._watch import Watch

                return Watch(args.paths, lambda pick_changed: _run_once(args, pick_changed)).run()
            return _run_once(args)
    except KeyboardInterrupt:
        return 128 + (interrupts.received or signal.SIGINT)


def _only_lists(args: argparse.Namespace) -> bool:
    return bool(args.show_tests or args.show_suites or args.show_used_features)


def _run_once(args: argparse.Namespace, pick_changed: Callable[[Sequence[Test]], list[Test]] | None = None) -> int:
    """Finds, chooses and runs the tests. Under --watch, `pick_changed` narrows the chosen tests further."""
    notes = StderrNotes("debug" if args.debug else args.diagnostic_level)
    request = _run_flags.request(args)
    selection = _run_flags.selection(args)
    pace = _run_flags.pace(args)
    session = Session(request, notes)

    if args.script or args.shell or args.under is not None or args.tool:
        from pylit.cli import _debug

        return _debug.main(args, session, lambda: _discover_with_lines(session, notes))
    if args.baseline is not None:
        from pylit.report.baseline import Baseline

        session.judge = Baseline(args.baseline).judge

    found = _discover_with_lines(session, notes)
    if args.rerun:
        found = args.rerun.narrow(found)
    if _only_lists(args):
        from pylit.report import listing

        lines = listing.lines(found, suites=args.show_suites, tests=args.show_tests, features=args.show_used_features)
        print(*lines, sep="\n")
        return 0
    if any(test.line for test in found):
        from pylit.cli import _lines

        run = _lines.run(args, session, pick_changed(found) if pick_changed else found)
        return _exit_code(run, notes, args.ignore_fail) if run else 0

    chosen = session.choose(found, selection)
    if not chosen.matched and not args.allow_empty_runs:
        cause = f"the filter did not match any tests (of {len(found)} discovered)"
        raise PylitError(cause, hint="See their names with --show-tests, or accept this with --allow-empty-runs.")
    if selection.shard and chosen.matched and not chosen.tests:
        notes.warning("this shard does not contain any tests: fewer shards would do")
    if pick_changed:
        chosen = chosen._replace(tests=pick_changed(chosen.tests), excluded=[])
        if not chosen.tests:
            return 0

    options = request.options
    consumers = _output_flags.consumers(args, session)
    if request.update_tests and not options.no_execute:
        from pylit.authoring.update.during_run import Updating
        from pylit.authoring.update.trial import Trial

        # It stands between the scheduler and the reports, so that they see each test as it is after its update.
        updating = Updating(Trial(session, options, pace.workers), consumers, notes)
        run = session.run_chosen(chosen.tests, chosen.excluded, options, pace, [updating], selection.shard)
        run = updating.finish(run)
    else:
        run = session.run_chosen(chosen.tests, chosen.excluded, options, pace, consumers, selection.shard)
    _last_run_flags.remember(run, args, args.rerun.last if args.rerun else None)
    return _exit_code(run, notes, args.ignore_fail)


def _discover_with_lines(session: Session, notes: StderrNotes) -> list[Test]:
    """Like `discover`, but a path may also be FILE:LINE."""
    if not any(":" in path for path in session.request.paths):
        return discover(session, notes)
    from pylit.cli import _lines

    return _lines.find(session, lambda session: discover(session, notes))


def discover(session: Session, notes: StderrNotes) -> list[Test]:
    """Returns the tests at the request's paths. Raises `PylitError` if there are none, or a configuration is bad."""
    paths = session.request.paths
    if not paths:
        raise PylitError("no tests were named", hint="Give a path, as in `pylit smoke/`, or see `pylit --help`.")
    session.finish_interrupted_moves()
    try:
        found = session.discover()
    except PylitError as error:
        first_path = paths[0]
        if error.file == first_path and not os.path.lexists(first_path):
            error.hint = _hint_for_missing_path(first_path) or error.hint
        raise
    if notes.errors:
        raise PylitError(f"the configuration reported {notes.errors} error(s)", hint="Mend what is named above.")
    if not found:
        raise PylitError(
            f"did not discover any tests in {', '.join(paths)}",
            hint="A test is a file with a RUN: line (or with one of the suite's `suffixes`), "
            "or a directory whose Makefile sets TESTNAME. "
            "A backup, a patch or a report is not a test, unless `suffixes` says so.",
        )
    return found


def _hint_for_missing_path(word: str) -> str | None:
    """The first path may have been meant as a command, as in `pylit -v status` or `pylit staus`."""
    if word in COMMANDS:
        return f"A command comes before its flags, as in `pylit {word} ...`."
    return did_you_mean(word, [*COMMANDS, *os.listdir()])


def _exit_code(run: RunEnded, notes: StderrNotes, ignore_failures: bool) -> int:
    if run.signal:
        return 128 + run.signal
    if notes.errors:
        return 2
    if run.ok:
        return 0
    if ignore_failures and not run.cut_short:
        print("Exiting with 0 though tests failed, because of --ignore-fail.", file=sys.stderr)
        return 0
    return 1
