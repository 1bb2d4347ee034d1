"""A trace for Chrome's and Perfetto's viewers, in lit's form: one row for each worker."""

import json

from pylit.model.events import RunEnded
from pylit.model.result import NOT_RUN, UNSUPPORTED
from pylit.system.terminal import printable


def render(run: RunEnded) -> str:
    ran = [record for record in run.records if record.result.code not in (*NOT_RUN, UNSUPPORTED)]
    origin = min((record.result.start for record in ran if record.result.start), default=0.0)
    events = [
        {
            "name": printable(test.name),
            "ph": "X",
            "pid": result.pid,
            "tid": 1,
            "ts": int(max(result.start - origin, 0) * 1e6),
            "dur": int(result.elapsed * 1e6),
        }
        for test, result, _ in ran
    ]
    return json.dumps({"traceEvents": events}, indent=2, sort_keys=True) + "\n"
