"""Prints a run as it happens: a result line for each test in lit's form, its explanation, and a progress bar.

    FAIL: demo :: smoke/a.c (3 of 12)

`Console` receives the scheduler's events. It collects lines and writes them in one batch whenever the scheduler waits,
so that thousands of quick tests do not cost a write each. When the run ends, it prints what `summary.py` makes.

By default only the first failure is explained as it happens. The others are left for the end, where `triage.py` shows
one for each cause.
"""

import os
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TextIO

from pylit.model.events import Event, Record, RunEnded, RunStarted, TestEnded, TestSlow, Waiting
from pylit.model.outcome import PASS, Outcome
from pylit.model.test import Test
from pylit.report.summary import SummaryStyle, summary
from pylit.system.terminal import Palette, is_terminal, one_line, printable

# The values of --print-result-after and --test-output. Each level includes the tests of the levels before it.
LEVELS = ("off", "failed", "failed-or-flaky", "all")

_RULE = "*" * 20
_SHORT_RULE = "*" * 10
_ERASE_LINE = "\r\x1b[K"
_BAR_WIDTH = 24
_LEAST_REDRAW_INTERVAL = 0.05  # seconds
_DEFAULT_COLUMNS = 80
_FEW_TESTS = 3
_ROOM_FOR_FIRST = 34  # lines for the steps of the first failure, in a run of more than a few tests
_NEARBY = 100  # a failure that is at most this many results up is not shown again among the causes


class Verbosity(NamedTuple):
    results: str = "all"  # the level of the tests that get a result line
    explanations: str = "failed"  # the level of the tests that are explained
    whole: bool = False  # an explanation shows all the output that was kept, and not one screen of it
    progress: bool = True  # show the bar, if the stream is a terminal
    progress_interval: float = 0.0  # seconds between redraws of the bar
    summary: SummaryStyle = SummaryStyle()

    @property
    def explains_each_failure(self) -> bool:
        return self.whole or self.explanations != "failed"


class Console:
    """The consumer of events for stdout.

    If the stream's reader goes away, it raises BrokenPipeError once, and discards its output from then on.
    """

    def __init__(self, stream: TextIO, verbosity: Verbosity) -> None:
        self._stream = stream
        self._verbosity = verbosity
        self._palette = Palette(stream)
        self._bar: _ProgressBar | None = None
        self._rerun_flags: tuple[str, ...] = ()
        self._total = 0
        self._done = 0
        self._failed = 0
        self._pending_lines: list[str] = []
        self._first_failure: Record | None = None
        self._results_since_first_failure = 0
        self._causes_seen: set[str] = set()

    def __call__(self, event: Event) -> None:
        match event:
            case TestEnded(record, rerun):
                if not rerun:
                    self._done += 1
                    if record.blocks:
                        self._failed += 1
                is_clean_pass = record.outcome.code == PASS and not record.outcome.leaked
                if not is_clean_pass or self._verbosity.results == "all":
                    self._pending_lines += self._result_lines(record, rerun)
            case Waiting(running):
                self._flush()
                if self._bar:
                    self._write(self._bar.draw(self._done, self._failed, running))
            case TestSlow(test, seconds) if self._verbosity.results != "off":
                notice = f"-- Slow: {one_line(test.name)} has run for {seconds:g} s"
                self._pending_lines.append(self._palette.yellow(notice))
            case RunStarted():
                self._start(event)
            case RunEnded():
                self._pending_lines += self._closing_lines(event)
                self._flush()

    def _start(self, event: RunStarted) -> None:
        self._total = event.selected
        self._rerun_flags = event.info.flags
        if self._verbosity.progress and is_terminal(self._stream):
            self._bar = _ProgressBar(self._stream, self._total, self._verbosity.progress_interval)
        if self._verbosity.results != "off":
            of_discovered = f" of {event.discovered}" if event.discovered != event.selected else ""
            self._pending_lines.append(f"-- Testing: {event.selected}{of_discovered} tests, {event.workers} workers --")

    def _result_lines(self, record: Record, rerun: bool) -> Iterator[str]:
        test, outcome, _ = record
        verbosity = self._verbosity
        name = one_line(test.name)
        is_explained = _level_includes(verbosity.explanations, outcome) and not self._waits_for_the_end(record, rerun)
        if _level_includes(verbosity.results, outcome):
            if rerun:
                yield f"-- Ran again, alone: {name}"
            count = f"{self._done} of {self._total}"
            attempts = len(outcome.attempts)
            if attempts > 1:
                allowed = max(attempts, outcome.attempts[-1].retries + 1)
                count += f", {attempts} of {allowed} attempts"
            yield f"{self._coloured_code(record)}: {name} ({count})"
            if self._first_failure:
                self._results_since_first_failure += 1
            yield from self._news_of_cause(record, is_explained)
            details = [*(self._explanation(record) if is_explained else ()), *_metric_lines(name, outcome)]
            if details:
                yield from details
                yield _RULE
        # An explanation mentions the leak itself.
        if outcome.leaked and verbosity.results != "off" and not is_explained:
            yield self._palette.yellow(f"-- Leak: {name}: {one_line(outcome.message)}")

    def _waits_for_the_end(self, record: Record, rerun: bool) -> bool:
        first = self._first_failure
        if first is None or self._verbosity.explains_each_failure or record.test.line:
            return False
        return not (rerun and record.test.name == first.test.name)

    def _news_of_cause(self, record: Record, is_explained: bool) -> Iterator[str]:
        """Notes a failure. The first with each cause gets a line at once, so that a long run need not be waited out."""
        cause = record.outcome.cause
        if cause and self._verbosity.explanations != "off" and cause.id not in self._causes_seen:
            from pylit.report.explain import cause_line

            self._causes_seen.add(cause.id)
            self._first_failure = self._first_failure or record
            if not is_explained:
                yield f"  {cause_line(cause.id, cause.headline)}"

    def _closing_lines(self, run: RunEnded) -> list[str]:
        lits_summary = list(summary(run, self._verbosity.summary, self._palette))
        if self._first_failure is None or self._first_failure.test.line:
            return lits_summary
        from pylit.report import triage
        from pylit.report.causes import group_by_cause
        from pylit.report.explain import Style

        groups = group_by_cause(run.records)
        failures = [record for group in groups for record in group.failures]
        above = self._causes_above(self._first_failure, is_only_one=len(failures) == 1)
        if len(failures) < 2 and all(group.cause.id in above for group in groups):
            return [*lits_summary, *(line for record in failures for line in triage.only_failure(record))]
        style = Style(self._palette, flags=self._rerun_flags)
        is_merge = self._first_failure.outcome.explanation is not None
        remarks = [triage.RUN_HERE_FIRST] if is_merge else []
        sections = triage.sections(groups, style, above)
        return [*sections, "", *lits_summary, *triage.overview(groups, self._palette), *remarks]

    def _causes_above(self, first_failure: Record, is_only_one: bool) -> set[str]:
        """Returns the causes of which the reader has a failure in full at hand."""
        if self._verbosity.explains_each_failure:
            return self._causes_seen
        is_at_hand = self._results_since_first_failure <= _NEARBY or is_only_one
        return {first_failure.outcome.cause.id} if first_failure.outcome.cause and is_at_hand else set()

    def _explanation(self, record: Record) -> Iterator[str]:
        level = self._verbosity.explanations
        from pylit.report.explain import Style, explain

        if record.outcome.code.is_failure:
            yield f"{_RULE} TEST '{one_line(record.test.name)}' FAILED {_RULE}"
        style = Style(self._palette, self._verbosity.whole, every_attempt=level != "failed", flags=self._rerun_flags)
        may_be_one_of_many = self._total > _FEW_TESTS and not self._verbosity.explains_each_failure
        yield explain(record, style._replace(room=_ROOM_FOR_FIRST) if may_be_one_of_many else style)

    def _coloured_code(self, record: Record) -> str:
        code = record.outcome.code
        if record.blocks:
            return self._palette.red(code.name)
        if code == PASS:
            return self._palette.green(code.name)
        return self._palette.yellow(code.name)

    def _flush(self) -> None:
        if not self._pending_lines:
            return
        text = "\n".join(self._pending_lines)
        self._pending_lines = []
        erase_bar = self._bar.erase() if self._bar else ""
        self._write(f"{erase_bar}{text}\n")

    def _write(self, text: str) -> None:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:  # a closed pipe, a terminal that hung up, a full disk
            self._bar = None
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if isinstance(error, BrokenPipeError):
                raise


def _level_includes(level: str, outcome: Outcome) -> bool:
    if outcome.code.is_failure:
        least = "failed"
    elif len(outcome.attempts) > 1:
        least = "failed-or-flaky"
    else:
        least = "all"
    return LEVELS.index(level) >= LEVELS.index(least)


def _metric_lines(name: str, outcome: Outcome) -> Iterator[str]:
    """Yields the metrics and micro-results of a suite's own format, laid out as lit does, trailing spaces included."""
    if not outcome.attempts:
        return
    attempt = outcome.attempts[-1]
    if attempt.metrics:
        yield f"{_SHORT_RULE} TEST '{name}' RESULTS {_SHORT_RULE}"
        for key, value in sorted(attempt.metrics):
            yield printable(f"{key}: {_format_metric(value)} ")
    for micro_name, micro in sorted(attempt.micro):
        yield f"*** MICRO-TEST: {one_line(micro_name)}"
        if micro.attempts:
            for key, value in sorted(micro.attempts[-1].metrics):
                yield printable(f"    {key}:  {_format_metric(value)} ")


def _format_metric(value: object) -> str:
    import json

    return f"{value:.4f}" if isinstance(value, float) else json.dumps(value, indent=2, sort_keys=True)


class _ProgressBar:
    """The last line of a terminal. Its methods return the text to write, and `Console` writes it.

    It looks like this: `[======------------------]  25% 3/12 0:04, 1 failed  smoke/a.c, smoke/b.c`
    """

    def __init__(self, stream: TextIO, total: int, interval: float) -> None:
        self._stream = stream
        self._palette = Palette(stream)
        self._total = total
        self._interval = max(interval, _LEAST_REDRAW_INTERVAL)
        self._began = time.monotonic()
        self._drawn_at = 0.0
        self._visible = False

    def erase(self) -> str:
        """Returns what to write before any other text."""
        if not self._visible:
            return ""
        self._visible = False
        return _ERASE_LINE

    def draw(self, done: int, failed: int, running: Sequence[Test]) -> str:
        """Returns the new bar, or "" if the one on the screen is recent enough."""
        now = time.monotonic()
        if self._visible and now - self._drawn_at < self._interval:
            return ""
        self._visible = True
        self._drawn_at = now

        share = done / max(self._total, 1)
        minutes, seconds = divmod(int(now - self._began), 60)
        status = f" {share:4.0%} {done}/{self._total} {minutes}:{seconds:02}"
        if failed:
            status += f", {failed} failed"
        if running:
            # A line that wraps cannot be erased, so the names are cut down to ASCII, whose width is known.
            names = one_line(", ".join(test.path for test in running))
            status += "  " + names.encode("ascii", "replace").decode()

        room = self._columns() - 1
        if room < 2 * _BAR_WIDTH:  # too narrow for both the bar and the figures
            return _ERASE_LINE + status[:room]
        filled = round(share * _BAR_WIDTH)
        colour = self._palette.red if failed else self._palette.green
        bar = colour("=" * filled) + "-" * (_BAR_WIDTH - filled)
        room_for_status = room - _BAR_WIDTH - len("[]")
        return f"{_ERASE_LINE}[{bar}]{status[:room_for_status]}"

    def _columns(self) -> int:
        try:
            return os.get_terminal_size(self._stream.fileno()).columns or _DEFAULT_COLUMNS
        except OSError:  # the terminal has hung up, but the reports must still be written
            return _DEFAULT_COLUMNS
