"""Makes the proposed edits and proves them on the real files, or puts the files back."""

import os
from collections.abc import Sequence

from pylit.authoring.update.proposal import Proposal, Revision, fails
from pylit.authoring.update.trial import Interrupted, Trial, key_of
from pylit.model.errors import PylitError
from pylit.model.events import Record
from pylit.run.interrupts import Interrupts
from pylit.system.files import read_bytes, shown, write_atomically


def write(trial: Trial, proposal: Proposal) -> tuple[Proposal, list[Record]]:
    """Gives what stands, and the results that prove it. Raises `Interrupted` or `PylitError`, with nothing changed.

    The drafts were seen only by the checks. A compiler sees the edit here first, and may print other line numbers.
    """
    for revision in proposal.revisions:
        _check_writable(revision)
    tests = {key_of(test): test for revision in proposal.revisions for test in revision.tests}
    written: list[tuple[Revision, os.stat_result]] = []
    kept: list[Revision] = []
    with Interrupts() as interrupts:
        try:
            for revision in proposal.revisions:
                written.append((revision, os.stat(revision.file)))
                write_atomically(revision.file, revision.new)
            records = trial.run([*tests.values()], {}) if tests and not interrupts.received else []
            if interrupts.received:
                raise Interrupted(interrupts.received)
            kept, refusals = _proven(proposal.revisions, records)
        finally:
            for revision, status in written:
                if revision not in kept and read_bytes(revision.file) == revision.new:
                    write_atomically(revision.file, revision.old)
                    os.utime(revision.file, ns=(status.st_atime_ns, status.st_mtime_ns))
    proof = [record for record in records if record.test.file not in refusals]
    return Proposal(kept, proposal.failing, proposal.refusals | refusals), proof


def _check_writable(revision: Revision) -> None:
    file = revision.file
    if read_bytes(file) != revision.old:
        raise PylitError("has changed while its tests ran, so nothing was written", shown(file), hint="Update again.")
    if not (os.access(file, os.W_OK) and os.access(os.path.dirname(file), os.W_OK)):
        hint = "Make it and its directory writable, or apply the diff that `pylit update` prints without --write."
        raise PylitError("is read-only, so nothing was written", shown(file), hint=hint)


def _proven(revisions: Sequence[Revision], records: Sequence[Record]) -> tuple[list[Revision], dict[str, str]]:
    """The revisions that no failing test depends on, even by way of another revision; and why the others go."""
    cause = "it fails once the edit is in its file, perhaps as that moves the line numbers that a tool prints"
    refusals = {record.test.file: f"{shown(record.test.file)}: {cause}" for record in records if fails(record)}
    kept = list(revisions)
    while lost := [(revision, test) for revision in kept for test in revision.tests if test.file in refusals]:
        revision, culprit = lost[0]
        kept.remove(revision)
        refusals = dict.fromkeys((test.file for test in revision.tests), refusals[culprit.file]) | refusals
    return kept, refusals
