"""JUnit XML, in lit's form."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from xml.sax.saxutils import quoteattr

from pylit.model.events import Record, RunEnded
from pylit.model.outcome import FLAKYPASS, NOT_RUN, SELF_SKIPPED, UNSUPPORTED
from pylit.report.explain import full_text
from pylit.system.terminal import printable


def render(run: RunEnded) -> str:
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', f'<testsuites time="{run.elapsed:.2f}">']
    ordered = sorted(run.records, key=lambda record: (record.test.suite.name, record.test.path.split("/")))
    for name, records in groupby(ordered, lambda record: record.test.suite.name):
        lines += _suite(name.replace(".", "-"), list(records), run.info.flags)
    return "\n".join([*lines, "</testsuites>", ""])


def _suite(name: str, records: list[Record], flags: Sequence[str]) -> Iterator[str]:
    counts = f'tests="{len(records)}" failures="{sum(map(_failed, records))}" skipped="{sum(map(_skipped, records))}"'
    yield f'<testsuite name={_quoted(name)} {counts} time="{sum(record.outcome.elapsed for record in records):.2f}">'
    for record in records:
        test, outcome, _ = record
        base = test.leaf or test.path.rpartition("/")[2]
        folder = test.path.removesuffix(base).removesuffix("/")
        title = base + test.case + (f" @{test.lane}" if test.show_lane else "")
        group = f"{name}.{folder.replace('.', '_') or name}"
        opening = f'<testcase classname={_quoted(group)} name={_quoted(title)} time="{outcome.elapsed:.2f}"'
        inner = list(_outcome(record, flags))
        yield from (f"{opening}>", *inner, "</testcase>") if inner else (f"{opening}/>",)
    yield "</testsuite>"


def _outcome(record: Record, flags: Sequence[str]) -> Iterator[str]:
    code = record.outcome.code
    if _failed(record):
        yield f"  <failure>{_cdata(full_text(record, flags))}</failure>"
    elif code.is_failure:  # no CI system has a place for a failure that does not block, so it is a skip that says why
        yield f"  <skipped message={_quoted(f'{code.name}, not blocking')}/>"
    elif _skipped(record):
        yield f"  <skipped message={_quoted(full_text(record) or code.label)}/>"
    if code == FLAKYPASS or (code.is_failure and not _failed(record)):
        yield f"  <system-out>{_cdata(full_text(record, flags))}</system-out>"


def _failed(record: Record) -> bool:
    return record.outcome.code.is_failure and record.test.blocking


def _skipped(record: Record) -> bool:
    code = record.outcome.code
    return code in (*NOT_RUN, SELF_SKIPPED, UNSUPPORTED) or (code.is_failure and not record.test.blocking)


def _quoted(text: str) -> str:
    return quoteattr(printable(text))


def _cdata(text: str) -> str:
    return f"<![CDATA[{text.replace(']]>', ']]]]><![CDATA[>')}]]>"
