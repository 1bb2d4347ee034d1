"""Renders JUnit XML for `--xunit-xml-output`, in lit's form.

JUnit has no place for a failure that does not block. Such a test is a skip whose message says so, and its explanation
goes in <system-out>.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from xml.sax.saxutils import quoteattr

from pylit.model.events import Record, RunEnded
from pylit.model.outcome import FLAKYPASS, NOT_RUN, SELF_SKIPPED, UNSUPPORTED
from pylit.report.explain import explain_in_full
from pylit.system.terminal import printable

_SKIPPED_CODES = (*NOT_RUN, SELF_SKIPPED, UNSUPPORTED)


def render(run: RunEnded) -> str:
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', f'<testsuites time="{run.elapsed:.2f}">']
    ordered = sorted(run.records, key=lambda record: (record.test.suite.name, record.test.path.split("/")))
    for name, records in groupby(ordered, lambda record: record.test.suite.name):
        # JUnit's readers split a class name at each dot, as for a Java package.
        lines += _testsuite(name.replace(".", "-"), list(records), run.info.flags)
    lines.append("</testsuites>")
    return "\n".join(lines) + "\n"


def _testsuite(name: str, records: list[Record], flags: Sequence[str]) -> Iterator[str]:
    failures = sum(map(_is_failure, records))
    skipped = sum(map(_is_skipped, records))
    seconds = sum(record.outcome.elapsed for record in records)
    counts = f'tests="{len(records)}" failures="{failures}" skipped="{skipped}"'
    yield f'<testsuite name={_attribute(name)} {counts} time="{seconds:.2f}">'
    for record in records:
        yield from _testcase(record, name, flags)
    yield "</testsuite>"


def _testcase(record: Record, suite_name: str, flags: Sequence[str]) -> Iterator[str]:
    """The test `hip/a.c` of suite `demo` has the class name `demo.hip`. One at the top of the suite has `demo.demo`."""
    test, outcome, _ = record
    leaf = test.leaf or test.path.rpartition("/")[2]
    folder = test.path.removesuffix(leaf).removesuffix("/")
    class_name = f"{suite_name}.{folder.replace('.', '_') or suite_name}"
    name = leaf + test.case
    if test.show_lane:
        name += f" @{test.lane}"
    attributes = f'classname={_attribute(class_name)} name={_attribute(name)} time="{outcome.elapsed:.2f}"'
    children = list(_testcase_children(record, flags))
    if children:
        yield f"<testcase {attributes}>"
        yield from children
        yield "</testcase>"
    else:
        yield f"<testcase {attributes}/>"


def _testcase_children(record: Record, flags: Sequence[str]) -> Iterator[str]:
    code = record.outcome.code
    if _is_failure(record):
        yield f"  <failure>{_cdata(explain_in_full(record, flags))}</failure>"
    elif code.is_failure:
        yield f"  <skipped message={_attribute(f'{code.name}, not blocking')}/>"
        yield f"  <system-out>{_cdata(explain_in_full(record, flags))}</system-out>"
    elif code in _SKIPPED_CODES:
        yield f"  <skipped message={_attribute(explain_in_full(record) or code.label)}/>"
    elif code == FLAKYPASS:
        yield f"  <system-out>{_cdata(explain_in_full(record, flags))}</system-out>"


def _is_failure(record: Record) -> bool:
    return record.outcome.code.is_failure and record.test.blocking


def _is_skipped(record: Record) -> bool:
    code = record.outcome.code
    return code in _SKIPPED_CODES or (code.is_failure and not record.test.blocking)


def _attribute(text: str) -> str:
    return quoteattr(printable(text))


def _cdata(text: str) -> str:
    """A `]]>` in the text would end the section, so it is split across two sections."""
    return f"<![CDATA[{text.replace(']]>', ']]]]><![CDATA[>')}]]>"
