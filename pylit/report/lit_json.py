"""Renders the two JSON reports that lit makes for other tools, in lit's form.

`--resultdb-output` is for LUCI's ResultDB. `--time-trace-output` is for Chrome's and Perfetto's trace viewers.
"""

import base64
import json
from datetime import UTC, datetime

from pylit.model.events import Record, RunEnded, RunInfo
from pylit.model.outcome import EXCLUDED, NOT_RUN, UNSUPPORTED
from pylit.report.explain import explain_in_full
from pylit.report.result_file import LIT_VERSION
from pylit.system.terminal import printable

_MICROSECONDS = 1e6  # in a second
_ARTIFACT_ID = "artifact-content-in-request"
# ResultDB's status says what the test did. Whether that was expected is a separate key, so XFAIL is a FAIL.
_RESULTDB_STATUS = {
    "PASS": "PASS",
    "XPASS": "PASS",
    "FLAKYPASS": "PASS",
    "FIXED": "PASS",
    "FAIL": "FAIL",
    "XFAIL": "FAIL",
    "UNSUPPORTED": "SKIP",
    "SKIPPED": "SKIP",
    "UNRESOLVED": "ABORT",
    "TIMEOUT": "ABORT",
}


def render_resultdb(run: RunEnded) -> str:
    tests = []
    for record in run.records:
        test, outcome, _ = record
        if outcome.code != EXCLUDED:
            tests.append(_resultdb_entry(test.name, record, run.info))
        micro_results = outcome.attempts[-1].micro if outcome.attempts else ()
        for name, micro in micro_results:
            timed = micro._replace(start=outcome.start, elapsed=micro.elapsed or outcome.elapsed)
            tests.append(_resultdb_entry(f"{test.name}:{name}microres", record._replace(outcome=timed), run.info))
    return _to_json({"__version__": LIT_VERSION, "elapsed": run.elapsed, "tests": tests})


def _resultdb_entry(name: str, record: Record, info: RunInfo) -> dict[str, object]:
    outcome = record.outcome
    start = datetime.fromtimestamp(outcome.start or info.start, UTC)
    explanation = explain_in_full(record, info.flags)
    status_of_other_codes = "FAIL" if outcome.code.is_failure else "PASS"
    return {
        "testId": printable(name),
        "start_time": start.isoformat().replace("+00:00", "Z"),
        "duration": f"{outcome.elapsed:.9f}s",
        "summary_html": f'<p><text-artifact artifact-id="{_ARTIFACT_ID}"></p>',
        "artifacts": {_ARTIFACT_ID: {"contents": base64.b64encode(explanation.encode()).decode()}},
        "expected": not record.blocks,
        "status": _RESULTDB_STATUS.get(outcome.code.name, status_of_other_codes),
    }


def render_time_trace(run: RunEnded) -> str:
    """A viewer draws one row for each "pid", which is the worker that ran the test."""
    ran = [record for record in run.records if record.outcome.code not in (*NOT_RUN, UNSUPPORTED)]
    first_start = min((record.outcome.start for record in ran if record.outcome.start), default=0.0)
    events = [
        {
            "name": printable(test.name),
            "ph": "X",  # the kind of event that has both a start and a duration
            "pid": outcome.pid,
            "tid": 1,
            "ts": int(max(outcome.start - first_start, 0) * _MICROSECONDS),
            "dur": int(outcome.elapsed * _MICROSECONDS),
        }
        for test, outcome, _ in ran
    ]
    return _to_json({"traceEvents": events})


def _to_json(document: dict[str, object]) -> str:
    return json.dumps(document, indent=2, sort_keys=True) + "\n"
