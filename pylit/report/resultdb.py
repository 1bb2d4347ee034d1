"""JSON for LUCI's ResultDB, in lit's form."""

import base64
import json
from datetime import UTC, datetime

from pylit.model.events import Record, RunEnded, RunInfo
from pylit.model.result import EXCLUDED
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
        if record.result.code != EXCLUDED:
            tests.append(_entry(record.test.name, record, run.info))
        for name, micro in record.result.attempts[-1].micro if record.result.attempts else ():
            timed = micro._replace(start=record.result.start, elapsed=micro.elapsed or record.result.elapsed)
            tests.append(_entry(f"{record.test.name}:{name}microres", record._replace(result=timed), run.info))
    document = {"__version__": LIT_VERSION, "elapsed": run.elapsed, "tests": tests}
    return json.dumps(document, indent=2, sort_keys=True) + "\n"


def _entry(name: str, record: Record, info: RunInfo) -> dict[str, object]:
    result = record.result
    return {
        "testId": printable(name),
        "start_time": datetime.fromtimestamp(result.start or info.start, UTC).isoformat().replace("+00:00", "Z"),
        "duration": f"{result.elapsed:.9f}s",
        "summary_html": f'<p><text-artifact artifact-id="{_ARTIFACT}"></p>',
        "artifacts": {_ARTIFACT: {"contents": base64.b64encode(full_text(record, info.flags).encode()).decode()}},
        "expected": not record.blocks,
        "status": _STATUS.get(result.code.name, "FAIL" if result.code.is_failure else "PASS"),
    }
