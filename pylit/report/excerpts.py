"""The check that a test failed on, and the excerpt of it that outlasts the run."""

from pylit.model.events import Record, RunEnded

MOST = 200  # failures of a run that get an exhibit, since each costs a second match and some kilobytes


def with_excerpts(run: RunEnded) -> RunEnded:
    """Fills in `CheckCall.excerpts`, for the failures that block first."""
    records = list(run.records)
    failures = [n for n, record in enumerate(records) if record.outcome.code.is_failure and record.outcome.failed_check]
    for n in sorted(failures, key=lambda n: not records[n].blocks)[:MOST]:
        records[n] = with_excerpts_of(records[n])
    return run._replace(records=tuple(records))


def with_excerpts_of(record: Record) -> Record:
    outcome, failed = record.outcome, record.outcome.failed_check
    if not failed or not failed.input or failed.excerpts:
        return record
    from pylit.report.side_by_side import side_by_side

    shown = failed._replace(excerpts=side_by_side(failed))
    steps = tuple(
        step._replace(checks=tuple(shown if check is failed else check for check in step.checks))
        for step in outcome.steps
    )
    attempts = (*outcome.attempts[:-1], outcome.attempts[-1]._replace(steps=steps))
    return record._replace(outcome=outcome._replace(attempts=attempts))
