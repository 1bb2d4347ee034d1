"""Writes the proposed edits, runs the tests on the real files, and undoes each edit with which a test fails.

That last run is needed because only FileCheck and diff saw the drafts. The compiler sees an edit here for the first
time. If the edit adds a check line above the code, `a.c:7: warning` becomes `a.c:8: warning`, and the test fails again.
Generated checks get a second try, from what the tools printed while the first was in the file.
"""

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack

from pylit.authoring.update.backups import Texts, backed_up
from pylit.authoring.update.check_calls import OutcomeReader
from pylit.authoring.update.generating import regenerate_files
from pylit.authoring.update.proposal import FileEdit, Proposal
from pylit.authoring.update.trial import Interrupted, Trial, has_failed, key_of
from pylit.model.errors import PylitError
from pylit.model.events import Record
from pylit.model.protocols import Notes
from pylit.run.interrupts import Interrupts
from pylit.system.files import read_bytes, shown, write_atomically

_FAILS_WHEN_WRITTEN = "it fails once the edit is in its file, perhaps as that moves the line numbers that a tool prints"


class _LinesMoved(Exception):
    """Generated checks failed once written, and `proposal` has them as they should be. No file has changed."""

    def __init__(self, proposal: Proposal) -> None:
        super().__init__()
        self.proposal = proposal


def write_edits(trial: Trial, proposal: Proposal, notes: Notes) -> tuple[Proposal, list[Record]]:
    """Returns the proposal with only the edits that were kept, and the records of the tests that pass with them.

    If it raises `Interrupted` or `PylitError`, every file is as it was. After a kill, the next command restores them.
    """
    try:
        return _write(trial, proposal, notes, may_regenerate=bool(proposal.generated))
    except _LinesMoved as moved:
        return _write(trial, moved.proposal, notes, may_regenerate=False)


def _write(trial: Trial, proposal: Proposal, notes: Notes, may_regenerate: bool) -> tuple[Proposal, list[Record]]:
    by_state_dir: dict[str, dict[str, Texts]] = defaultdict(dict)
    for edit in proposal.edits:
        state_dir = (edit.tests or proposal.failing)[0].suite.state_dir
        by_state_dir[state_dir][edit.file] = Texts(edit.old, edit.new)
    with ExitStack() as backups:
        for state_dir, files in sorted(by_state_dir.items()):
            backups.enter_context(backed_up(state_dir, files, notes))
        for edit in proposal.edits:
            _check_writable(edit)
        return _write_and_prove(trial, proposal, may_regenerate)


def _write_and_prove(trial: Trial, proposal: Proposal, may_regenerate: bool) -> tuple[Proposal, list[Record]]:
    tests = {key_of(test): test for edit in proposal.edits for test in edit.tests}
    written: list[tuple[FileEdit, os.stat_result]] = []
    kept: list[FileEdit] = []
    records: list[Record] = []
    with Interrupts() as interrupts:  # puts off Ctrl-C, which must not cut the writing or the undoing short
        try:
            for edit in proposal.edits:
                written.append((edit, os.stat(edit.file)))
                write_atomically(edit.file, edit.new)
            if tests and not interrupts.received:
                records = trial.run(list(tests.values()), drafts={})
            if may_regenerate and any(map(has_failed, records)) and not interrupts.received:
                _regenerate(trial, proposal, records)
            if interrupts.received:
                raise Interrupted(interrupts.received)
            kept, refusals = _edits_to_keep(proposal.edits, records)
        finally:
            for edit, old_status in written:
                if edit not in kept:
                    _undo(edit, old_status)
    passing = [record for record in records if record.test.file not in refusals]
    return proposal._replace(edits=kept, refusals=proposal.refusals | refusals), passing


def _regenerate(trial: Trial, proposal: Proposal, records: Sequence[Record]) -> None:
    """Raises `_LinesMoved` if the output of these runs, on the written files, calls for other generated checks."""
    files = regenerate_files(trial, OutcomeReader(trial.file_of, time.time()), records).files
    edits = [edit._replace(new=files[edit.file].draft.text) if edit.file in files else edit for edit in proposal.edits]
    if edits != proposal.edits:
        raise _LinesMoved(proposal._replace(edits=edits))


def _check_writable(edit: FileEdit) -> None:
    file = edit.file
    if read_bytes(file) != edit.old:
        raise PylitError("has changed while its tests ran, so nothing was written", shown(file), hint="Update again.")
    if not (os.access(file, os.W_OK) and os.access(os.path.dirname(file), os.W_OK)):
        hint = "Make it and its directory writable, or apply the diff that `pylit update` prints without --write."
        raise PylitError("is read-only, so nothing was written", shown(file), hint=hint)


def _undo(edit: FileEdit, old_status: os.stat_result) -> None:
    """Gives the file its old text and times back, unless someone else has changed it in the meantime."""
    if read_bytes(edit.file) == edit.new:
        write_atomically(edit.file, edit.old)
        os.utime(edit.file, ns=(old_status.st_atime_ns, old_status.st_mtime_ns))


def _edits_to_keep(edits: Sequence[FileEdit], records: Sequence[Record]) -> tuple[list[FileEdit], dict[str, str]]:
    """Returns the edits that no failing test reads, and the reason for each test that is not mended after all.

    One failure can undo several edits. If a.c fails, the edit of `common.txt` that it reads is undone. Then b.c, which
    reads `common.txt` too, is no longer mended, so the edit of its `b.txt` is undone as well.
    """
    failed_files = [record.test.file for record in records if has_failed(record)]
    refusals = {file: f"{shown(file)}: {_FAILS_WHEN_WRITTEN}" for file in failed_files}
    kept = list(edits)
    while True:
        lost = [(edit, refusals[test.file]) for edit in kept for test in edit.tests if test.file in refusals]
        if not lost:
            return kept, refusals
        edit, reason = lost[0]
        kept.remove(edit)
        refusals = {test.file: reason for test in edit.tests} | refusals
