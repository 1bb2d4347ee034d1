"""Finds a -NOT that the same drift has killed: it still has a spelling that the edits replace in other directives.

Such a -NOT passes whatever the tool prints. It is never edited, since no line of the input could prove the edit, so
`update` warns of it. But if the input has what it forbids, in the new spelling, the test ought to fail:

    check:  CHECK-NOT: store i32* %q / CHECK: load i32* %p
    input:  store ptr %q / load ptr %p
    result: refused
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from filecheck.match.engine import match
from filecheck.match.trace import EXCLUDED
from filecheck.syntax.checkfile import Checks
from filecheck.syntax.directives import NOT, Directive
from filecheck.syntax.pattern import LITERAL
from filecheck.syntax.source import decode
from filecheck.update.atoms import pieces_of, with_changes
from filecheck.update.edits import Caution, Change, Edit, NoEdit, all_directives
from filecheck.update.tokens import NUMBER, SPACE, TOKEN, WORD, kind_of

# Where contexts are compared, all blocks count as the same token, and so do all numbers.
_ANY_BLOCK, _ANY_NUMBER = b"{{}}", b"0"
_CONTEXT = 12  # tokens on each side of a change


class _Token(NamedTuple):
    text: bytes
    start: int  # in the check file
    end: int

    @property
    def shape(self) -> bytes:
        return _ANY_NUMBER if kind_of(self.text) == NUMBER else self.text


class _Respelling(NamedTuple):
    """One change that an edit makes, with the shapes of the tokens around it, the nearest first."""

    before: tuple[bytes, ...]
    old: tuple[bytes, ...]  # empty for an insertion
    after: tuple[bytes, ...]
    new: bytes


class Drift:
    """The changes of spelling that a file's edits make."""

    def __init__(self, edits: Iterable[Edit]) -> None:
        self._by_first_token: dict[bytes, dict[_Respelling, None]] = defaultdict(dict)
        for edit in edits:
            for each in _respellings(edit):
                for first in (each.old or each.after)[:1]:
                    self._by_first_token[first][each] = None

    def cautions(self, checks: Checks, text: bytes) -> list[Caution]:
        """Returns a warning for each -NOT that looks dead. Raises `NoEdit` for one that ought to fire.

        `checks` are the edited checks, which pass on the text. They are spoilt by this call.

            check:  CHECK-NOT: row 12 0 on / CHECK: row 13 0 on
            input:  row 12 0 0 on / row 13 0 0 on
            result: refused, since each row has gained a column
        """
        is_printed = cache(text.__contains__)
        nots = dict.fromkeys(each for each in all_directives(checks) if each.kind == NOT)
        edits = {each: Edit(each, changes) for each in nots if (changes := self._changes_for(each, is_printed))}
        if not edits:
            return []
        respelled = {directive: with_changes(directive, edit.changes) for directive, edit in edits.items()}
        for ordered in checks.ordered:
            ordered.before = [respelled.get(each, each) for each in ordered.before]
        fired = {step.directive for step in match(checks, text).failures if step.outcome == EXCLUDED}
        cautions = []
        for directive, edit in edits.items():
            subject = f"this {directive.name}" if directive.line else "an --implicit-check-not"
            new = decode(edit.new_pattern)
            if respelled[directive] in fired:
                raise NoEdit(f"the input has what {subject} forbids, in a new spelling: '{new}'", directive.line)
            message = f"{subject} may never match again: the edit replaces its spelling elsewhere. Is it now '{new}'?"
            cautions.append(Caution(directive.line, message))
        return cautions

    def _changes_for(self, directive: Directive, is_printed: Callable[[bytes], bool]) -> tuple[Change, ...]:
        """Returns the changes that would bring a -NOT up to date. Of two that overlap, the better attested is taken."""
        tokens = _tokens_of(directive)
        offers = []
        for index, token in enumerate(tokens):
            for first in dict.fromkeys((token.text, token.shape)):
                for each in self._by_first_token.get(first, ()):
                    if evidence := _evidence(each, tokens, index, is_printed):
                        end = tokens[index + len(each.old) - 1].end if each.old else token.start
                        offers.append((-evidence, Change(token.start, end, b"".join(each.old), each.new)))
        chosen: list[Change] = []
        for _, offer in sorted(offers):
            overlaps = any(offer.start <= each.end and each.start <= offer.end for each in chosen)
            is_inserted_already = not offer.old and any(each.new == offer.new for each in chosen)
            if not overlaps and not is_inserted_already:
                chosen.append(offer)
        return tuple(sorted(chosen))


def _evidence(
    respelling: _Respelling, tokens: Sequence[_Token], index: int, is_printed: Callable[[bytes], bool]
) -> int:
    """Returns how many tokens show that the respelling applies at tokens[index], or 0 if it does not.

    It applies if the input no longer has the old spelling. For a word such as `i32*` that is enough. A number or an
    insertion also needs the same neighbours, with a word among them: `align 4` says nothing about `size 4`.
    """
    stop = index + len(respelling.old)
    old = tokens[index:stop]
    if tuple(token.text for token in old) != respelling.old:
        return 0
    before = _agreeing(tokens[:index][::-1], respelling.before)
    after = _agreeing(tokens[stop:], respelling.after)
    phrase = [*before[::-1], *old, *after]
    if _has_word(old) and not is_printed(b"".join(respelling.old)):
        return len(phrase)
    starts_pattern = bool(old) and (len(before) == index or len(before) == len(respelling.before))
    ends_pattern = bool(old) and (stop + len(after) == len(tokens) or len(after) == len(respelling.after))
    has_same_neighbours = (starts_pattern or _has_text(before)) and (ends_pattern or _has_text(after))
    plain = [*_up_to_a_block(before)[::-1], *old, *_up_to_a_block(after)]
    is_still_printed = is_printed(b"".join(token.text for token in plain).strip())
    has_blocks = len(plain) < len(phrase)
    is_outdated = not is_still_printed or (has_blocks and not old)
    return len(phrase) if has_same_neighbours and _has_word(phrase) and is_outdated else 0


def _agreeing(tokens: Sequence[_Token], shapes: Sequence[bytes]) -> list[_Token]:
    pairs = takewhile(lambda pair: pair[0].shape == pair[1], zip(tokens, shapes, strict=False))
    return [token for token, _ in pairs]


def _up_to_a_block(tokens: Sequence[_Token]) -> list[_Token]:
    return list(takewhile(lambda token: token.text != _ANY_BLOCK, tokens))


def _has_word(tokens: Sequence[_Token]) -> bool:
    return any(kind_of(token.text) == WORD for token in tokens)


def _has_text(tokens: Sequence[_Token]) -> bool:
    return any(kind_of(token.text) != SPACE for token in tokens)


def _respellings(edit: Edit) -> Iterator[_Respelling]:
    tokens = _tokens_of(edit.directive) if edit.changes else []
    for change in edit.changes:
        before = [token.shape for token in reversed(tokens) if token.end <= change.start]
        old = [token.text for token in tokens if change.start <= token.start < change.end]
        after = [token.shape for token in tokens if token.start >= change.end]
        if _ANY_BLOCK not in old:
            yield _Respelling(tuple(before[:_CONTEXT]), tuple(old), tuple(after[:_CONTEXT]), change.new)


def _tokens_of(directive: Directive) -> list[_Token]:
    tokens = []
    for piece in pieces_of(directive):
        if piece.kind != LITERAL:
            tokens.append(_Token(_ANY_BLOCK, piece.start, piece.end))
            continue
        for found in TOKEN.finditer(piece.text):
            tokens.append(_Token(found[0], piece.start + found.start(), piece.start + found.end()))
    return tokens
