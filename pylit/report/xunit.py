"""Renders JUnit XML for `--xunit-xml-output`, in lit's form.

JUnit has no place for a failure that does not block. Such a test is a skip whose message says so. Its explanation is
in <system-out>, and also in <skipped>, which is the only text that GitLab shows for a skip.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

from pylit.model.events import Record, RunEnded
from pylit.model.outcome import FLAKYPASS, NOT_RUN, SELF_SKIPPED, UNSUPPORTED
from pylit.model.test import Test
from pylit.report.explain import explain_in_full
from pylit.system.terminal import printable

_SKIPPED_CODES = (*NOT_RUN, SELF_SKIPPED, UNSUPPORTED)


class _CaseName(NamedTuple):
    class_name: str
    name: str


def render(run: RunEnded) -> str:
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', f'<testsuites time="{run.elapsed:.2f}">']
    ordered = sorted(
        run.records, key=lambda record: (record.test.suite.name, record.test.path.split("/"), record.repeat)
    )
    names = _made_unique([_case_name(record.test) for record in ordered])
    for suite_name, cases in groupby(zip(ordered, names, strict=True), lambda case: case[0].test.suite.name):
        lines += _testsuite(_package_name(suite_name), list(cases), run.info.flags)
    lines.append("</testsuites>")
    return "\n".join(lines) + "\n"


def _package_name(suite_name: str) -> str:
    """JUnit's readers split a class name at each dot, as for a Java package."""
    return suite_name.replace(".", "-")


def _case_name(test: Test) -> _CaseName:
    """The test `hip/a.c` of suite `demo` has the class name `demo.hip`. One at the top of the suite has `demo.demo`."""
    package = _package_name(test.suite.name)
    leaf = test.leaf or test.path.rpartition("/")[2]
    folder = test.path.removesuffix(leaf).removesuffix("/")
    class_name = f"{package}.{folder.replace('.', '_') or package}"
    name = leaf + test.case
    if test.show_lane:
        name += f" @{test.lane}"
    return _CaseName(printable(class_name), printable(name))


def _made_unique(names: Sequence[_CaseName]) -> Iterator[_CaseName]:
    """Numbers each later use of a name, as in `a.c #2`. A reader may keep only one case of a name, and hide a failure.

    A name comes twice under --repeat, in a merge of two runs of a test, and for the folders `v1.0` and `v1_0`.
    """
    taken = set(names)
    uses: Counter[_CaseName] = Counter()
    for plain in names:
        uses[plain] += 1
        unique = plain
        if uses[plain] > 1:
            while (unique := plain._replace(name=f"{plain.name} #{uses[plain]}")) in taken:
                uses[plain] += 1
            taken.add(unique)
        yield unique


def _testsuite(name: str, cases: list[tuple[Record, _CaseName]], flags: Sequence[str]) -> Iterator[str]:
    records = [record for record, _ in cases]
    failures = sum(map(_is_failure, records))
    skipped = sum(map(_is_skipped, records))
    seconds = sum(record.outcome.elapsed for record in records)
    counts = f'tests="{len(records)}" failures="{failures}" skipped="{skipped}"'
    yield f'<testsuite name={_attribute(name)} {counts} time="{seconds:.2f}">'
    for record, case_name in cases:
        yield from _testcase(record, case_name, flags)
    yield "</testsuite>"


def _testcase(record: Record, case_name: _CaseName, flags: Sequence[str]) -> Iterator[str]:
    class_name, name = case_name
    attributes = f'classname={_attribute(class_name)} name={_attribute(name)} time="{record.outcome.elapsed:.2f}"'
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
        explanation = _cdata(explain_in_full(record, flags))
        yield f"  <skipped message={_attribute(f'{code.name}, not blocking')}>{explanation}</skipped>"
        yield f"  <system-out>{explanation}</system-out>"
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
