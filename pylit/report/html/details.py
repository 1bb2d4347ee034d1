"""Describes what opens under a result on the page: its explanation, its gist and hints, and a failed check's excerpts.

A page must stay small enough to open. So the explanations share a fixed room, of which the causes' examples take first.
"""

from collections.abc import Sequence

from pylit.causes import cause_of
from pylit.model.events import Record
from pylit.model.outcome import Outcome
from pylit.report.excerpts import excerpts_of
from pylit.report.explain import Style, explain_without_cause, outcome_message, reruns
from pylit.system.files import shown
from pylit.system.terminal import one_line
from pylit.system.wording import elided

# Explanations are whole until the page holds this many characters of them. After that each is cut to one screen.
_ROOM_FOR_WHOLE_EXPLANATIONS = 2_000_000
# After this many characters, a failure gets only a notice.
_ROOM_FOR_EXPLANATIONS = 8_000_000
_NO_ROOM = "[The page has no room for more output. Run this test alone, or see the log.]"
_EXPLANATION_END = 50_000  # characters kept from each end of one explanation
_MOST_HINTS = 5
_MOST_CHARACTERS_IN_LINE = 300  # of a hint or a gist
_EXAMPLES_WITH_EXCERPTS = 20  # these get excerpts even if the run has too many failures for all to have them


class Details:
    """The page's list of details."""

    def __init__(self, flags: Sequence[str], examples: Sequence[Record]) -> None:
        self.entries: list[dict[str, object]] = []
        self._flags = flags
        self._indexes: dict[int | str, int] = {}  # by the `id` of a failure's record, and by the text of any other
        self._characters = 0
        for number, example in enumerate(examples):
            self.add(example, makes_excerpts=number < _EXAMPLES_WITH_EXCERPTS)

    def add(self, record: Record, makes_excerpts: bool = False) -> int:
        """Returns the index of the record's detail. Records that did not fail share one if their text is the same."""
        if id(record) in self._indexes:
            return self._indexes[id(record)]
        is_failure = record.outcome.code.is_failure
        text = self._explanation(record)
        key = id(record) if is_failure else text
        if key not in self._indexes:
            self._indexes[key] = len(self.entries)
            self._characters += len(text)
            entry = self._failure(record, text, makes_excerpts) if is_failure else _other(record.outcome, text)
            self.entries.append(entry)
        return self._indexes[key]

    def _explanation(self, record: Record) -> str:
        is_failure = record.outcome.code.is_failure
        if is_failure and self._characters >= _ROOM_FOR_EXPLANATIONS:
            return _NO_ROOM
        whole = self._characters < _ROOM_FOR_WHOLE_EXPLANATIONS
        # For a flaky test, the earlier attempts are all that there is to explain.
        style = Style(whole=whole, every_attempt=whole or not is_failure, flags=self._flags)
        text = explain_without_cause(record, style)
        left_out = len(text) - 2 * _EXPLANATION_END
        return elided(text, _EXPLANATION_END, _EXPLANATION_END, gap=f"\n[... {left_out} characters left out ...]\n")

    def _failure(self, record: Record, text: str, makes_excerpts: bool) -> dict[str, object]:
        test, outcome, _ = record
        cause = cause_of(test, outcome)
        commands = reruns(record, self._flags)
        for label, command in reversed(commands):  # the page shows them apart, each with a button
            text = text.removesuffix(f"{label}: {command}").removesuffix("\n")
        entry: dict[str, object] = {
            "text": text,
            "reruns": commands,
            "gist": _short_line(cause.headline),
            "kind": cause.kind,
            "changes": [_short_line(change) for change in outcome.novelty.changes],
        }
        # After a tool has crashed, it is no news that the check of its output failed.
        check = None if outcome._replace(cause=cause).tool_leads else outcome.failed_check
        if check:
            entry["hints"] = [_short_line(hint) for hint in check.hints[:_MOST_HINTS]]
            if excerpts := excerpts_of(check) if makes_excerpts else check.excerpts:
                entry["file"] = one_line(shown(check.check_file or "-"))
                entry.update(excerpts._asdict())
        return entry


def _other(outcome: Outcome, text: str) -> dict[str, object]:
    """The gist of a result that is no failure is why it was skipped, or which line failed as expected."""
    step = outcome.failed_step
    if outcome.message or not step:
        message = outcome_message(outcome) or outcome.explanation or ""  # an older result file has only the latter
        gist = message.strip().partition("\n")[0]
    else:
        gist = (f"line {step.line}: RUN: " if step.line else "") + step.text.strip()
    return {"text": text, "gist": _short_line(gist)}


def _short_line(text: str) -> str:
    return one_line(text)[:_MOST_CHARACTERS_IN_LINE]
