"""A trace for Chrome's and Perfetto's viewers, in lit's form: one row for each worker."""

import json

from pylit.model.events import RunEnded
from pylit.model.outcome import NOT_RUN, UNSUPPORTED
from pylit.system.terminal import printable


def render(run: RunEnded) -> str:
    ran = [record for record in run.records if record.outcome.code not in (*NOT_RUN, UNSUPPORTED)]
    origin = min((record.outcome.start for record in ran if record.outcome.start), default=0.0)
    events = [
        {
            "name": printable(test.name),
            "ph": "X",
            "pid": outcome.pid,
            "tid": 1,
            "ts": int(max(outcome.start - origin, 0) * 1e6),
            "dur": int(outcome.elapsed * 1e6),
        }
        for test, outcome, _ in ran
    ]
    return json.dumps({"traceEvents": events}, indent=2, sort_keys=True) + "\n"
