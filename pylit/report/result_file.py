"""Writes and reads result files, the JSON of `pylit -o FILE`. docs/result-files.md describes each key.

The file is lit's, with more keys: all that `merge`, `compare` and `promote` need of a run. `read` turns it back into a
`RunEnded`. Its tests have no format and cannot be run, and its outcomes have the text of their explanation in place of
their commands.
"""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from operator import call
from typing import Any, TypeVar, get_args

from pylit.model.cause import Cause, CauseKind, Novelty, Status
from pylit.model.errors import PylitError
from pylit.model.events import Record, RunEnded, RunInfo
from pylit.model.measure import Measure
from pylit.model.outcome import (
    CODES,
    EXCLUDED,
    SELF_SKIPPED,
    Attempt,
    CheckCall,
    Code,
    ExcerptLine,
    Excerpts,
    Outcome,
    Step,
)
from pylit.model.setup import Setup
from pylit.model.test import Suite, Test
from pylit.report.explain import explain_in_full, line_rerun_hint, outcome_message, rerun_hint
from pylit.system.files import read_bytes, shown
from pylit.system.git_head import is_commit_id
from pylit.system.terminal import one_line, printable

T = TypeVar("T")
_JsonObject = dict[str, Any]

FORMAT_VERSION = 1
LIT_VERSION = (23, 1, 0)  # the release of lit whose form the files follow
_EXCLUDED_CODES = (EXCLUDED, SELF_SKIPPED)  # lit leaves these out of "tests", so they go under "excluded"
_CODES_BY_NAME = {code.name: code for code in CODES}
_MOST_ATTEMPTS = 1000  # so that a damaged count cannot fill the memory
_LATEST_START = 1e11  # seconds since the epoch; with the next, it keeps the end of a test within the calendar
_LONGEST_TIME = 1e8  # seconds, or about three years
_LARGEST_COUNT = 2**32
_RERUN_LINE = r"(?m)^Rerun: (pylit .+)\Z"
_HINT_LINE = r"(?m)^    \| help: (.+)$"


def render(run: RunEnded) -> Iterator[str]:
    """Yields the text in pieces."""
    from pylit.report.excerpts import add_excerpts

    yield from json.JSONEncoder(indent=2, sort_keys=True, default=call).iterencode(document(add_excerpts(run)))
    yield "\n"


def document(run: RunEnded) -> _JsonObject:
    """Each test's entry is a function, to be called only as it is written, since there may be 100,000."""
    tests: list[_JsonObject | Callable[[], _JsonObject]] = []
    excluded: list[Callable[[], _JsonObject]] = []
    for record in run.records:
        if record.outcome.code in _EXCLUDED_CODES:
            excluded.append(partial(_test_entry, record, run.info))
        else:
            tests += _micro_entries(record, run.info)
            tests.append(partial(_test_entry, record, run.info))
    return {
        "__version__": LIT_VERSION,
        "version": FORMAT_VERSION,
        "elapsed": run.elapsed,
        "run": _run_entry(run),
        "tests": tests,
        "excluded": excluded,
    }


def _run_entry(run: RunEnded) -> _JsonObject:
    info = run.info
    shard = None
    if info.shard:
        index, count = info.shard
        shard = {"index": index, "count": count}
    return {
        "id": info.id,
        "start": info.start,
        "day": info.day or None,
        "commit": info.commit or None,
        "shard": shard,
        "shard_pool": info.shard_pool or None,
        "toolchains": dict(info.toolchains),
        "project_lanes": info.project_lanes,
        "executed": info.executed,
        "cut_short": run.cut_short or None,
    }


def _lit_entry(record: Record, info: RunInfo) -> _JsonObject:
    """Returns the keys that lit itself writes."""
    test, outcome, _ = record
    entry: _JsonObject = {
        "name": printable(test.name),
        "code": outcome.code.name,
        "output": explain_in_full(record, info.flags),
        "elapsed": outcome.elapsed,
    }
    if outcome.attempts and outcome.attempts[-1].metrics:
        entry["metrics"] = dict(outcome.attempts[-1].metrics)
    return entry


def _micro_entries(record: Record, info: RunInfo) -> Iterator[_JsonObject]:
    """lit lists each micro-result as a test of its own, before the test that it belongs to."""
    if not record.outcome.attempts:
        return
    for name, micro in record.outcome.attempts[-1].micro:
        entry = _lit_entry(record._replace(outcome=micro), info)
        yield entry | {"name": printable(f"{record.test.name}:{name}"), "micro": name}


def _test_entry(record: Record, info: RunInfo) -> _JsonObject:
    test, outcome, repeat = record
    return {
        **_lit_entry(record, info),
        **_optional_keys(record, info),
        "suite": printable(test.suite.name),
        "path": printable(test.path),
        "file": _shown_path(test.file),
        "id": printable(test.id),
        "tier": test.tier,
        "lane": test.lane,
        "blocking": test.blocking,
        "failure": outcome.code.is_failure,
        "repeat": repeat,
        "start": outcome.start,
        "pid": outcome.pid,
        "attempts": len(outcome.attempts),
        "content": outcome.content or None,
        "toolchain": info.toolchains.get(test.lane) or None,
        "steps": [
            {"line": step.line, "text": printable(step.text), "ok": step.ok, "elapsed": step.elapsed}
            for step in outcome.steps
        ],
        "digest": outcome.digest or None,
    }


def _optional_keys(record: Record, info: RunInfo) -> _JsonObject:
    """Returns the keys that an entry has only when they are not empty or false."""
    test, outcome, _ = record
    keys: _JsonObject = {
        "case": test.variant,
        "setup": dict(outcome.setup),
        "leaf": printable(test.leaf),
        "transcript": outcome.transcript,
        "leaked": outcome.leaked,
        "planned_steps": outcome.attempts[-1].planned_steps if outcome.attempts else 0,
        "measures": [measure._asdict() for measure in outcome.measures],
        "message": printable(outcome_message(outcome)).partition("\n")[0],
        "rerun": rerun_hint(record, info.flags),
        "rerun_line": line_rerun_hint(record, info.flags),
        "forced_unsupported": test.unsupported,
    }
    if outcome.code not in CODES:
        keys["label"] = outcome.code.label
    if cause := outcome.cause:
        keys["cause"] = cause.id
        keys["cause_details"] = {
            "kind": cause.kind,
            "summary": cause.summary,
            "headline": cause.headline,
            "status": outcome.novelty.status,
            "changes": [printable(change) for change in outcome.novelty.changes],
            "excused": outcome.novelty.excused,
        }
    if check := outcome.failed_check:
        keys["check"] = {
            "file": _shown_path(check.check_file),
            "line": check.line,
            "message": printable(check.message),
            "hints": [printable(hint) for hint in check.hints],
            "input": _shown_path(check.saved_as),
        }
        if check.excerpts:
            keys["exhibit"] = check.excerpts._asdict()  # the file format's name for the excerpts
    return {key: value for key, value in keys.items() if value}


def _shown_path(path: str | None) -> str | None:
    return printable(shown(path)) if path else None


def read(path: str) -> RunEnded:
    """Returns the run in a result file. Raises `PylitError` if the file is not one, or is damaged."""
    hint = "Give a file that `pylit -o FILE` wrote."
    try:
        document = json.loads(read_bytes(path))
    except OSError as error:
        raise PylitError(f"cannot be read: {error.strerror}", path, hint=hint) from None
    except json.JSONDecodeError as error:
        raise PylitError(f"is not valid JSON: {error.msg}", path, error.lineno, hint) from None
    except (ValueError, RecursionError):
        raise PylitError("is not valid JSON: it is not text", path, hint=hint) from None
    if not isinstance(document, dict) or "run" not in document:
        raise PylitError("is not a result file of pylit's", path, hint=hint)
    try:
        version = _field(document, "version", int)
        if version > FORMAT_VERSION:
            cause = f"has format version {version}, which is newer than this pylit's"
            raise PylitError(cause, path, hint="Upgrade pylit.")
        _check_text(document)
        return _read_run(document)
    except (TypeError, AttributeError, ValueError, OverflowError, RecursionError) as error:
        raise PylitError(f"is damaged: {error}", path, hint=hint) from None


def _check_text(document: _JsonObject) -> None:
    """JSON can spell half a character, as in `\\ud800`, which no report could write."""
    try:
        json.dumps(document, ensure_ascii=False).encode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        raise ValueError(f"it holds {error.object[error.start]!a}, which is not a character") from None


def _field(values: _JsonObject, key: str, kind: type[T], default: T | None = None) -> T:
    """Returns a key's value, which must be of exactly that type. With a `default`, it may be missing or null."""
    value = values.get(key)
    if kind is float and type(value) is int:
        value = float(value)
    if value is None and default is not None:
        return default
    if type(value) is not kind:
        raise TypeError(f"'{key}' is missing, or has the wrong kind of value")
    if isinstance(value, int) and not 0 <= value <= _LARGEST_COUNT:
        raise ValueError(f"'{key}' is out of range")
    return value


def _seconds(values: _JsonObject, key: str, most: float = _LONGEST_TIME) -> float:
    seconds = _field(values, key, float)
    if not 0 <= seconds <= most:  # NaN is in no range
        raise ValueError(f"'{key}' is {seconds:g}, which cannot be a time in seconds")
    return seconds


def _day(run: _JsonObject) -> str:
    """Days are compared as text, so `soon` would be later than any date."""
    from datetime import date

    text = _field(run, "day", str, "")
    try:
        return date.fromisoformat(text).isoformat() if text else ""
    except ValueError:
        raise ValueError("'day' is not a date") from None


def _read_run(document: _JsonObject) -> RunEnded:
    run = _field(document, "run", dict)
    info = _read_info(run)
    entries = [*_field(document, "tests", list), *_field(document, "excluded", list, [])]
    show_lane = len(info.toolchains) > 1
    records = []
    micro_results = []  # they come before the test that they belong to
    for entry in entries:
        if "micro" in entry:
            micro_results.append((_field(entry, "micro", str), _read_micro_result(entry)))
            continue
        outcome = _read_outcome(entry, tuple(micro_results))
        records.append(Record(_read_test(entry, show_lane), outcome, _field(entry, "repeat", int, 0)))
        micro_results = []
    return RunEnded(info, tuple(records), _seconds(document, "elapsed"), _field(run, "cut_short", str, ""))


def _read_info(run: _JsonObject) -> RunInfo:
    shard = _field(run, "shard", dict, {})
    toolchains = _field(run, "toolchains", dict)
    return RunInfo(
        id=printable(_field(run, "id", str)),
        start=_seconds(run, "start", _LATEST_START),
        day=_day(run),
        toolchains={lane: _field(toolchains, lane, str) for lane in toolchains},
        project_lanes=tuple(map(str, _field(run, "project_lanes", list))),
        shard=(_field(shard, "index", int), _field(shard, "count", int)) if shard else None,
        shard_pool=_field(run, "shard_pool", str, ""),
        executed=_field(run, "executed", bool),
        commit=_commit(run),
    )


def _commit(run: _JsonObject) -> str:
    commit = _field(run, "commit", str, "")
    if commit and not is_commit_id(commit):
        raise ValueError("'commit' is not the id of a commit")
    return commit


def _read_test(entry: _JsonObject, show_lane: bool) -> Test:
    test = Test(
        suite=Suite(_field(entry, "suite", str)),
        path=_field(entry, "path", str),
        file=printable(_field(entry, "file", str)),  # no path may hold a NUL
        tier=_field(entry, "tier", str, "") or None,
        blocking=_field(entry, "blocking", bool),
        lane=_field(entry, "lane", str),
        show_lane=show_lane,
        variant=tuple((str(name), str(value)) for name, value in _field(entry, "case", list, [])),
        unsupported=_field(entry, "forced_unsupported", bool, False) or None,
        leaf=_field(entry, "leaf", str, ""),
    )
    return test._replace(base_id=_field(entry, "id", str).removesuffix(test.case))


def _read_micro_result(entry: _JsonObject) -> Outcome:
    code = _read_code(entry)
    attempt = Attempt(code, metrics=_read_metrics(entry))
    elapsed = _field(entry, "elapsed", float, 0.0)  # the suite's own number, which need not be a likely time
    return Outcome(code, (attempt,), elapsed=elapsed, explanation=_field(entry, "output", str))


def _read_metrics(entry: _JsonObject) -> tuple[tuple[str, object], ...]:
    return tuple(_field(entry, "metrics", dict, {}).items())


def _read_outcome(entry: _JsonObject, micro_results: tuple[tuple[str, Outcome], ...]) -> Outcome:
    code = _read_code(entry)
    # The file has the details of the last attempt only, so copies of that one stand for the earlier ones.
    last_attempt = Attempt(code, _read_steps(entry), metrics=_read_metrics(entry), micro=micro_results)
    last_attempt = last_attempt._replace(planned_steps=_field(entry, "planned_steps", int, 0))
    attempts = min(_field(entry, "attempts", int, 1), _MOST_ATTEMPTS)
    return Outcome(
        code=code,
        attempts=(last_attempt,) * attempts,
        message=_field(entry, "message", str, ""),
        elapsed=_seconds(entry, "elapsed"),
        start=_seconds(entry, "start", _LATEST_START),
        pid=_field(entry, "pid", int, 0),
        leaked=_field(entry, "leaked", bool, False),
        content=_field(entry, "content", str, ""),
        setup=_read_setup(_field(entry, "setup", dict, {})),
        digest=_field(entry, "digest", str, ""),
        transcript=_field(entry, "transcript", str, "") or None,
        explanation=_field(entry, "output", str),
        rerun_command=_field(entry, "rerun", str, "") or "".join(_in_first_release(entry, _RERUN_LINE)),
        line_rerun_command=_field(entry, "rerun_line", str, ""),
        cause=_read_cause(entry),
        novelty=_read_novelty(_field(entry, "cause_details", dict, {})),
        measures=tuple(map(Measure.from_json, _field(entry, "measures", list, []))),
    )


def _in_first_release(entry: _JsonObject, line: str) -> list[str]:
    """The first release wrote no "rerun" and no "hints". Its files have both only as lines of a failure's "output"."""
    is_older = entry.get("failure") and "rerun" not in entry
    return re.findall(line, _field(entry, "output", str)) if is_older else []


def _read_cause(entry: _JsonObject) -> Cause | None:
    cause_id = _field(entry, "cause", str, "")
    if not cause_id:
        return None
    if not (cause_id.isascii() and cause_id.isalnum()):  # it goes into commands for the user to type
        raise ValueError("'cause' is not the id of a cause")
    details = _field(entry, "cause_details", dict)
    summary, headline = (one_line(_field(details, key, str)) for key in ("summary", "headline"))
    return Cause(cause_id, _choice(details, "kind", CauseKind), summary, headline)


def _read_novelty(details: _JsonObject) -> Novelty:
    if not details:
        return Novelty()
    changes = tuple(map(str, _field(details, "changes", list)))
    return Novelty(_choice(details, "status", Status), changes, _field(details, "excused", bool, False))


def _choice(values: _JsonObject, key: str, literal: object) -> Any:
    if values.get(key) not in get_args(literal):
        raise ValueError(f"'{key}' is none of {', '.join(get_args(literal))}")
    return values[key]


def _read_setup(parts: _JsonObject) -> Setup:
    return tuple((name, _field(parts, name, str)) for name in sorted(parts))


def _read_code(entry: _JsonObject) -> Code:
    """A code that is not one of lit's has a "label". It is taken for a failure unless the entry says otherwise."""
    name = _field(entry, "code", str)
    if "label" not in entry and name in _CODES_BY_NAME:
        return _CODES_BY_NAME[name]
    return Code(name, _field(entry, "label", str, name), is_failure=entry.get("failure") is not False)


def _read_steps(entry: _JsonObject) -> tuple[Step, ...]:
    failed_check = _read_failed_check(entry)
    steps = []
    for values in _field(entry, "steps", list, []):
        step = Step(
            text=_field(values, "text", str),
            ok=_field(values, "ok", bool),
            elapsed=_seconds(values, "elapsed"),
            line=_field(values, "line", int, 0) or None,
        )
        if failed_check and not step.ok:
            step = step._replace(checks=(failed_check,))
        steps.append(step)
    return tuple(steps)


def _read_failed_check(entry: _JsonObject) -> CheckCall | None:
    check = _field(entry, "check", dict, {})
    if not check:
        return None
    return CheckCall(
        check_file=printable(_field(check, "file", str, "")) or None,
        input=b"",
        status=1,
        line=_field(check, "line", int, 0) or None,
        message=_field(check, "message", str, ""),
        saved_as=printable(_field(check, "input", str, "")),
        hints=tuple(map(str, _field(check, "hints", list, []) or _in_first_release(entry, _HINT_LINE))),
        excerpts=_read_excerpts(_field(entry, "exhibit", dict, {})),
    )


def _read_excerpts(excerpts: _JsonObject) -> Excerpts | None:
    if not excerpts:
        return None
    return Excerpts(checks=_read_excerpt(excerpts, "checks"), input=_read_excerpt(excerpts, "input"))


def _read_excerpt(excerpts: _JsonObject, key: str) -> tuple[ExcerptLine, ...]:
    return tuple(
        ExcerptLine(int(number), str(text), str(mark), int(check), str(note))
        for number, text, mark, check, note in _field(excerpts, key, list)
    )
