"""The check that a test failed on, and the excerpt of it that outlasts the run."""

from pylit.model.events import Record, RunEnded
from pylit.model.result import CheckCall, Result

MOST = 200  # failures of a run that get an exhibit, since each costs a second match and some kilobytes


def failed_check(result: Result) -> CheckCall | None:
    return next((check for step in result.steps if not step.ok for check in step.checks[::-1] if check.status), None)


def with_exhibits(run: RunEnded) -> RunEnded:
    """Fills in `CheckCall.exhibit`, for the failures that block first."""
    records = list(run.records)
    failures = [n for n, record in enumerate(records) if record.result.code.is_failure and failed_check(record.result)]
    for n in sorted(failures, key=lambda n: not records[n].blocks)[:MOST]:
        records[n] = with_exhibit(records[n])
    return run._replace(records=tuple(records))


def with_exhibit(record: Record) -> Record:
    result, failed = record.result, failed_check(record.result)
    if not failed or not failed.input or failed.exhibit:
        return record
    from pylit.report.side_by_side import side_by_side

    shown = failed._replace(exhibit=side_by_side(failed))
    steps = tuple(
        step._replace(checks=tuple(shown if check is failed else check for check in step.checks))
        for step in result.steps
    )
    attempts = (*result.attempts[:-1], result.attempts[-1]._replace(steps=steps))
    return record._replace(result=result._replace(attempts=attempts))
