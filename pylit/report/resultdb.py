"""JSON for LUCI's ResultDB, in lit's form."""

import base64
import json
from datetime import UTC, datetime

from pylit.model.events import Record, RunEnded, RunInfo
from pylit.model.outcome import EXCLUDED
from pylit.report.explain import full_text
from pylit.report.result_file import LIT_VERSION
from pylit.system.terminal import printable

_ARTIFACT = "artifact-content-in-request"
_STATUS = {
    **dict.fromkeys(("PASS", "XPASS", "FLAKYPASS", "FIXED"), "PASS"),
    **dict.fromkeys(("FAIL", "XFAIL"), "FAIL"),
    **dict.fromkeys(("UNSUPPORTED", "SKIPPED"), "SKIP"),
    **dict.fromkeys(("UNRESOLVED", "TIMEOUT"), "ABORT"),
}


def render(run: RunEnded) -> str:
    tests = []
    for record in run.records:
        if record.outcome.code != EXCLUDED:
            tests.append(_entry(record.test.name, record, run.info))
        for name, micro in record.outcome.attempts[-1].micro if record.outcome.attempts else ():
            timed = micro._replace(start=record.outcome.start, elapsed=micro.elapsed or record.outcome.elapsed)
            tests.append(_entry(f"{record.test.name}:{name}microres", record._replace(outcome=timed), run.info))
    document = {"__version__": LIT_VERSION, "elapsed": run.elapsed, "tests": tests}
    return json.dumps(document, indent=2, sort_keys=True) + "\n"


def _entry(name: str, record: Record, info: RunInfo) -> dict[str, object]:
    outcome = record.outcome
    return {
        "testId": printable(name),
        "start_time": datetime.fromtimestamp(outcome.start or info.start, UTC).isoformat().replace("+00:00", "Z"),
        "duration": f"{outcome.elapsed:.9f}s",
        "summary_html": f'<p><text-artifact artifact-id="{_ARTIFACT}"></p>',
        "artifacts": {_ARTIFACT: {"contents": base64.b64encode(full_text(record, info.flags).encode()).decode()}},
        "expected": not record.blocks,
        "status": _STATUS.get(outcome.code.name, "FAIL" if outcome.code.is_failure else "PASS"),
    }
