"""`--github`: annotations and a job summary for GitHub Actions, in a log where nothing else is a workflow command."""

import os

from pylit.model.events import Event, RunEnded
from pylit.model.protocols import Notes
from pylit.report.github.annotations import annotations
from pylit.report.github.job_summary import job_summary
from pylit.report.github.log import guarded_log
from pylit.report.tier_summary import SummariseTiers


class GitHub:
    """A `Consumer`."""

    def __init__(self, summarise_tiers: SummariseTiers, notes: Notes) -> None:
        self._summarise_tiers = summarise_tiers
        self._notes = notes

    def __call__(self, event: Event) -> None:
        if isinstance(event, RunEnded):
            self._summarise(event)
            for command in annotations(event):
                guarded_log().command(command)

    def _summarise(self, run: RunEnded) -> None:
        path = os.environ.get("GITHUB_STEP_SUMMARY")
        if not path:
            self._notes.note("GITHUB_STEP_SUMMARY is not set, so --github writes no job summary")
            return
        text = job_summary(run, self._summarise_tiers(run))
        try:
            with open(path, "ab") as file:
                file.write(text.encode())
        except OSError as error:
            self._notes.error(f"{path}: cannot be written: {error.strerror}\n  Check GITHUB_STEP_SUMMARY.")
