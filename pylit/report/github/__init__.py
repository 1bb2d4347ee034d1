"""Reports a run to GitHub Actions, for `--github`.

When the run ends, `job_summary.py` makes the Markdown for the job's page, and `annotations.py` makes the workflow
commands that mark failures in the source. All along, `log.py` keeps anything else in the log from acting as a command.
"""

import os

from pylit.model.events import Event, RunEnded
from pylit.model.protocols import Notes
from pylit.report.github.annotations import annotations
from pylit.report.github.job_summary import job_summary
from pylit.report.github.log import guarded_log
from pylit.report.tier_summary import SummariseTiers


class GitHubReport:
    """The consumer of events for `--github`."""

    def __init__(self, summarise_tiers: SummariseTiers, notes: Notes) -> None:
        self._summarise_tiers = summarise_tiers
        self._notes = notes

    def __call__(self, event: Event) -> None:
        if isinstance(event, RunEnded):
            self._append_job_summary(event)
            for command in annotations(event):
                guarded_log().print_command(command)

    def _append_job_summary(self, run: RunEnded) -> None:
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
