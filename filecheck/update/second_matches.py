"""Finds an edited directive that passes without its own text, because the input has a second match for it.

    the check was     CHECK: call fastcc void @f
    and is now        CHECK: call void @f
    the input has     call void @f(), and below that call void @foo()

The old directive may have matched the second place too, before that drifted in the same way. Only the old input could
tell, so `update` makes the edit and warns. `damage` judges what can be told from the one line.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from filecheck.match.engine import match
from filecheck.syntax.checkfile import Checks
from filecheck.syntax.directives import NEXT, SAME
from filecheck.syntax.source import decode
from filecheck.update.align import Alignment
from filecheck.update.atoms import with_changes
from filecheck.update.edits import Caution
from filecheck.update.tokens import terms

if TYPE_CHECKING:
    from filecheck.match.trace import Span

_SHOWN = 60  # bytes of the input that a warning quotes


class SecondMatch(NamedTuple):
    """An edited directive that, taken alone, matches twice in the input that is open to it."""

    line: int  # of the directive, before the edit
    first: Span
    second: Span


def second_matches(alignment: Alignment) -> Iterator[SecondMatch]:
    """An edit that only adds text is left out, since it cannot make a directive match in more places."""
    for index, (directive, span, edit, variables, _) in enumerate(alignment.placements):
        if not edit or directive.kind in (NEXT, SAME) or not any(terms(change.old) for change in edit.changes):
            continue
        _, hi = alignment.room_of(index)
        if second := alignment.placer.exact(with_changes(directive, edit.changes), variables, span[1], hi):
            yield SecondMatch(directive.line, span, second.span)


def cautions_for(matches: Sequence[SecondMatch], edited: Checks, text: bytes) -> Iterator[Caution]:
    """Warns if all the checks pass without the first match. A -NEXT or a variable may rule the second one out."""
    for line, (start, end), (second, _) in matches:
        if match(edited, text[:start] + text[end:]).passed:
            number = text.count(b"\n", 0, second) + 1
            quoted = decode(text[second : second + _SHOWN].partition(b"\n")[0])
            yield Caution(
                line,
                f"the edited check would pass without its own match, since line {number} of the input has '{quoted}'",
            )
