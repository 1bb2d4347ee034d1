"""The run as it happens: a line for each result, in lit's form, and the explanations."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, TextIO

from pylit.model.events import Event, Record, RunEnded, RunStarted, TestEnded, TestSlow, Waiting
from pylit.model.outcome import PASS, Outcome
from pylit.report.summary import SummaryStyle, summary
from pylit.system.terminal import Palette, is_terminal, one_line, printable

if TYPE_CHECKING:
    from pylit.report.progress import ProgressBar

# Each takes in the ones before it.
LEVELS = ("off", "failed", "failed-or-flaky", "all")
_RULE = "*" * 20


class Verbosity(NamedTuple):
    results: str = "all"  # which tests get a result line
    explanations: str = "failed"
    whole: bool = False  # all the output that was kept
    progress: bool = True  # on a terminal
    progress_interval: float = 0.0
    summary: SummaryStyle = SummaryStyle()


class Console:
    """A `Consumer`. If the reader goes away, it raises BrokenPipeError once and then writes nowhere."""

    def __init__(self, stream: TextIO, verbosity: Verbosity) -> None:
        self._stream = stream
        self._verbosity = verbosity
        self._palette = Palette(stream)
        self._bar: ProgressBar | None = None
        self._flags: tuple[str, ...] = ()
        self._total = self._done = self._failed = 0
        self._pending: list[str] = []

    def __call__(self, event: Event) -> None:
        match event:
            case TestEnded(record, rerun):
                self._done += not rerun
                self._failed += record.blocks and not rerun
                if record.outcome.code != PASS or record.outcome.leaked or self._verbosity.results == "all":
                    self._pending += self._result(record, rerun)
            case Waiting(running):
                self._flush()
                if self._bar:
                    self._write(self._bar.draw(self._done, self._failed, running))
            case TestSlow(test, seconds) if self._verbosity.results != "off":
                self._pending.append(self._palette.yellow(f"-- Slow: {one_line(test.name)} has run for {seconds:g} s"))
            case RunStarted():
                self._start(event)
            case RunEnded():
                self._pending += summary(event, self._verbosity.summary, self._palette)
                self._flush()

    def _start(self, event: RunStarted) -> None:
        self._total, self._flags = event.selected, event.info.flags
        if self._verbosity.progress and is_terminal(self._stream):
            from pylit.report.progress import ProgressBar

            self._bar = ProgressBar(self._stream, self._total, self._verbosity.progress_interval)
        if self._verbosity.results != "off":
            of = f" of {event.discovered}" if event.discovered != event.selected else ""
            self._pending.append(f"-- Testing: {event.selected}{of} tests, {event.workers} workers --")

    def _result(self, record: Record, rerun: bool) -> Iterator[str]:
        test, outcome, _ = record
        name = one_line(test.name)
        if _reaches(outcome, self._verbosity.results):
            tries = len(outcome.attempts)
            allowed = max(tries, outcome.attempts[-1].retries + 1) if tries > 1 else 1
            count = f"{self._done} of {self._total}" + (f", {tries} of {allowed} attempts" if tries > 1 else "")
            if rerun:
                yield f"-- Ran again, alone: {name}"
            yield f"{self._painted_code(record)}: {name} ({count})"
            details = [*self._explanation(record), *_metrics(name, outcome)]
            yield from (*details, _RULE) if details else ()
        if outcome.leaked and self._verbosity.results != "off" and not _reaches(outcome, self._verbosity.explanations):
            yield self._palette.yellow(f"-- Leak: {name}: {one_line(outcome.message)}")

    def _explanation(self, record: Record) -> Iterator[str]:
        level = self._verbosity.explanations
        if _reaches(record.outcome, level):
            from pylit.report.explain import Style, explain

            if record.outcome.code.is_failure:
                yield f"{_RULE} TEST '{one_line(record.test.name)}' FAILED {_RULE}"
            yield explain(record, Style(self._palette, self._verbosity.whole, level != "failed", self._flags))

    def _painted_code(self, record: Record) -> str:
        code, palette = record.outcome.code, self._palette
        return (palette.red if record.blocks else palette.green if code == PASS else palette.yellow)(code.name)

    def _flush(self) -> None:
        if self._pending:
            text, self._pending = "\n".join(self._pending), []
            self._write(f"{self._bar.erase() if self._bar else ''}{text}\n")

    def _write(self, text: str) -> None:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:  # a closed pipe, a terminal that hung up, a full disk
            self._bar = None
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if isinstance(error, BrokenPipeError):
                raise


def _reaches(outcome: Outcome, level: str) -> bool:
    needed = "failed" if outcome.code.is_failure else "failed-or-flaky" if len(outcome.attempts) > 1 else "all"
    return LEVELS.index(level) >= LEVELS.index(needed)


def _metrics(name: str, outcome: Outcome) -> Iterator[str]:
    """What a suite's own format measured, in lit's form."""
    for attempt in outcome.attempts[-1:]:
        if attempt.metrics:
            yield f"{'*' * 10} TEST '{name}' RESULTS {'*' * 10}"
            yield from (printable(f"{key}: {_metric(value)} ") for key, value in sorted(attempt.metrics))
        for part, micro in sorted(attempt.micro):
            yield f"*** MICRO-TEST: {one_line(part)}"
            for key, value in sorted(micro.attempts[-1].metrics if micro.attempts else ()):
                yield printable(f"    {key}:  {_metric(value)} ")


def _metric(value: object) -> str:
    import json

    return f"{value:.4f}" if isinstance(value, float) else json.dumps(value, indent=2, sort_keys=True)
