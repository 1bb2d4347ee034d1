"""The `-o` file: lit's JSON, with what evidence, `compare` and `merge` need."""

import json
from collections.abc import Iterator
from typing import Any, TypeVar

from pylit.model.errors import PylitError
from pylit.model.events import Record, RunEnded, RunInfo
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
from pylit.model.test import Suite, Test
from pylit.report.excerpts import with_excerpts
from pylit.report.explain import full_text, why_in_words
from pylit.system.files import read_bytes, shown
from pylit.system.terminal import printable

T = TypeVar("T")
FORMAT_VERSION = 1
LIT_VERSION = (23, 1, 0)  # of the lit whose form the files keep
_LEFT_OUT = (EXCLUDED, SELF_SKIPPED)  # of `tests`, as in lit
_KNOWN_CODES = {code.name: code for code in CODES}


def render(run: RunEnded) -> str:
    info, run = run.info, with_excerpts(run)
    document = {
        "__version__": LIT_VERSION,
        "version": FORMAT_VERSION,
        "elapsed": run.elapsed,
        "run": {
            "id": info.id,
            "start": info.start,
            "day": info.day or None,
            "shard": {"index": info.shard[0], "count": info.shard[1]} if info.shard else None,
            "shard_pool": info.shard_pool or None,
            "toolchains": dict(info.toolchains),
            "project_lanes": info.project_lanes,
            "executed": info.executed,
            "cut_short": run.cut_short or None,
        },
        "tests": [
            entry for record in run.records if record.outcome.code not in _LEFT_OUT for entry in _entries(record, info)
        ],
        "excluded": [_entry(record, info) for record in run.records if record.outcome.code in _LEFT_OUT],
    }
    return json.dumps(document, indent=2, sort_keys=True) + "\n"


def _entries(record: Record, info: RunInfo) -> Iterator[dict[str, object]]:
    for name, micro in record.outcome.attempts[-1].micro if record.outcome.attempts else ():
        entry = _lit_entry(record._replace(outcome=micro), info)
        yield entry | {"name": printable(f"{record.test.name}:{name}"), "micro": name}
    yield _entry(record, info)


def _lit_entry(record: Record, info: RunInfo) -> dict[str, object]:
    test, outcome, _ = record
    metrics = outcome.attempts[-1].metrics if outcome.attempts else ()
    return {
        "name": printable(test.name),
        "code": outcome.code.name,
        "output": full_text(record, info.flags),
        "elapsed": outcome.elapsed,
        **({"metrics": dict(metrics)} if metrics else {}),
    }


def _entry(record: Record, info: RunInfo) -> dict[str, object]:
    test, outcome, repeat = record
    failed = outcome.failed_check
    optional = {
        "case": test.variant,
        "leaf": printable(test.leaf),
        "transcript": outcome.transcript,
        "leaked": outcome.leaked,
        "message": printable(why_in_words(outcome)).partition("\n")[0],
        "forced_unsupported": test.unsupported,
        "label": outcome.code not in CODES and outcome.code.label,
        "check": failed
        and {
            "file": _path(failed.check_file),
            "line": failed.line,
            "message": printable(failed.message),
            "hints": [printable(hint) for hint in failed.hints],
        },
        "exhibit": failed and failed.excerpts and failed.excerpts._asdict(),
    }
    return {
        **_lit_entry(record, info),
        **{key: value for key, value in optional.items() if value},
        "suite": printable(test.suite.name),
        "path": printable(test.path),
        "file": _path(test.file),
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


def _path(path: str | None) -> str | None:
    return printable(shown(path)) if path else None


def read(path: str) -> RunEnded:
    hint = "Give a file that `pylit -o FILE` wrote."
    try:
        document = json.loads(read_bytes(path))
    except OSError as error:
        raise PylitError(f"cannot be read: {error.strerror}", path, hint=hint) from None
    except (ValueError, RecursionError) as error:
        cause = f"is not valid JSON: {getattr(error, 'msg', 'it is not text')}"
        raise PylitError(cause, path, getattr(error, "lineno", None), hint) from None
    if not isinstance(document, dict) or "run" not in document:
        raise PylitError("is not a result file of pylit's", path, hint=hint)
    try:
        if _field(document, "version", int) > FORMAT_VERSION:
            cause = f"has format version {document['version']}, which is newer than this pylit's"
            raise PylitError(cause, path, hint="Upgrade pylit.")
        return _run(document)
    except (TypeError, AttributeError, ValueError, OverflowError) as error:
        raise PylitError(f"is damaged: {error}", path, hint=hint) from None


def _field(values: dict[str, Any], key: str, kind: type[T], default: T | None = None) -> T:
    value = values.get(key)
    if kind is float and type(value) is int:
        value = float(value)
    if value is None and default is not None:
        return default
    if type(value) is not kind:
        raise TypeError(f"'{key}' is missing, or has the wrong kind of value")
    return value


def _run(document: dict[str, Any]) -> RunEnded:
    run = _field(document, "run", dict)
    shard, toolchains = _field(run, "shard", dict, {}), _field(run, "toolchains", dict)
    info = RunInfo(
        id=_field(run, "id", str),
        start=_field(run, "start", float),
        day=_field(run, "day", str, ""),
        toolchains={lane: _field(toolchains, lane, str) for lane in toolchains},
        project_lanes=tuple(map(str, _field(run, "project_lanes", list))),
        shard=(_field(shard, "index", int), _field(shard, "count", int)) if shard else None,
        shard_pool=_field(run, "shard_pool", str, ""),
        executed=_field(run, "executed", bool),
    )
    entries = [*_field(document, "tests", list), *_field(document, "excluded", list, [])]
    records = [_record(entry, len(toolchains) > 1) for entry in entries if "micro" not in entry]
    return RunEnded(info, tuple(records), _field(document, "elapsed", float), _field(run, "cut_short", str, ""))


def _record(entry: dict[str, Any], show_lane: bool) -> Record:
    test = Test(
        suite=Suite(_field(entry, "suite", str)),
        path=_field(entry, "path", str),
        file=_field(entry, "file", str),
        tier=_field(entry, "tier", str, "") or None,
        blocking=_field(entry, "blocking", bool),
        lane=_field(entry, "lane", str),
        show_lane=show_lane,
        variant=tuple((str(name), str(value)) for name, value in _field(entry, "case", list, [])),
        unsupported=_field(entry, "forced_unsupported", bool, False) or None,
        leaf=_field(entry, "leaf", str, ""),
    )
    name = _field(entry, "code", str)
    code = Code(name, _field(entry, "label", str, name), entry.get("failure") is not False)
    if "label" not in entry:
        code = _KNOWN_CODES.get(name, code)
    last = Attempt(code, _steps(entry), metrics=tuple(_field(entry, "metrics", dict, {}).items()))
    outcome = Outcome(
        code=code,
        attempts=(last,) * min(_field(entry, "attempts", int, 1), 1000),
        message=_field(entry, "message", str, ""),
        elapsed=_field(entry, "elapsed", float),
        start=_field(entry, "start", float),
        pid=_field(entry, "pid", int, 0),
        leaked=_field(entry, "leaked", bool, False),
        content=_field(entry, "content", str, ""),
        digest=_field(entry, "digest", str, ""),
        transcript=_field(entry, "transcript", str, "") or None,
        explanation=_field(entry, "output", str),
    )
    base_id = _field(entry, "id", str).removesuffix(test.case)
    return Record(test._replace(base_id=base_id), outcome, _field(entry, "repeat", int, 0))


def _steps(entry: dict[str, Any]) -> tuple[Step, ...]:
    checks: tuple[CheckCall, ...] = ()
    if check := _field(entry, "check", dict, {}):
        file, line = _field(check, "file", str, ""), _field(check, "line", int, 0)
        message, excerpts = _field(check, "message", str, ""), _excerpts(_field(entry, "exhibit", dict, {}))
        hints = tuple(map(str, _field(check, "hints", list, [])))
        checks = (CheckCall(file or None, b"", 1, None, line or None, message, hints, excerpts),)
    return tuple(
        Step(
            _field(step, "text", str),
            _field(step, "ok", bool),
            _field(step, "elapsed", float),
            _field(step, "line", int, 0) or None,
            checks=() if step["ok"] else checks,
        )
        for step in _field(entry, "steps", list, [])
    )


def _excerpts(sides: dict[str, Any]) -> Excerpts | None:
    def line(number: int, text: str, mark: str, check: int, note: str) -> ExcerptLine:
        return ExcerptLine(int(number), str(text), str(mark), int(check), str(note))

    if not sides:
        return None
    return Excerpts(*(tuple(line(*each) for each in _field(sides, side, list)) for side in Excerpts._fields))
