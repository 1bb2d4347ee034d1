"""Finds the words that stand where a directive would: first on a line, or first in a comment.

In `f(); // CHEK: call`, both `f` and `CHEK` are leading words. Most are not directives, and were never meant as any.
`dead` and pylit's own lints decide which are mistakes.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_WORD = r"(?P<word>[A-Za-z][\w\u2010-\u2015-]*)(?P<modifiers>\{[^{}]*\})?"
_FIRST = re.compile(rf"(?P<lead>\W*){_WORD}")
# A comment after code opens with `//` or `/*` (but not in a URL), or with one of `#;@!` after a blank.
_TRAILING = re.compile(rf"(?P<lead>[/#;@!](?:(?<=[^:]/)[/*]+|(?<=\s[#;@!])[#;@!]*)[ \t]*){_WORD}")
_OPENS_CODE_OR_QUOTE = ("'", '"', "`", "(", ".", "$", "<", "[")
_COMMENT_MARKS = frozenset("/#;@!*%-")
# Words that are common in sentences, and rare in a tool's output and in commands.
_PROSE = re.compile(
    r"(?i)(?<!\S)(?:the|a|an|this|that|these|those|we|it|its|is|are|was|be|been|should|must|will|would|does|"
    r"doesn't|don't|has|have|of|to|for|with|when|which|because|if|but|and|lines?|tests?|here|below|above|sure)(?![^\s.,:])"
)


class LeadingWord(NamedTuple):
    line: int
    lead: str  # the punctuation before it, without blanks: `//`, `#`, or nothing
    word: str
    modifiers: str  # such as `{LITERAL}`
    rest: str  # to the end of the line
    after_code: bool  # it is in a comment at the end of a line
    gap: int  # how many blanks stand just before it

    @property
    def in_comment(self) -> bool:
        return not _COMMENT_MARKS.isdisjoint(self.lead)

    @property
    def has_colon(self) -> bool:
        return self.rest.startswith(":") and not self.rest.startswith("::")

    @property
    def has_blocks(self) -> bool:
        """Whether FileCheck's own syntax follows it."""
        return "{{" in self.rest or "[[" in self.rest


def leading_words(text: str) -> Iterator[LeadingWord]:
    for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        first = _FIRST.match(line)
        end = first.end() if first else 0
        # After `WORD: `, a comment mark is part of a pattern or a command.
        trailing = None if line.startswith(": ", end) else _TRAILING.search(line, end)
        for found in filter(None, (first, trailing)):
            lead = "".join(found["lead"].split())
            if lead.endswith(_OPENS_CODE_OR_QUOTE):
                continue
            yield LeadingWord(
                line=number,
                lead=lead,
                word=found["word"],
                modifiers=found["modifiers"] or "",
                rest=line[found.end() :].rstrip(),
                after_code=found.start() > 0,
                gap=len(found["lead"]) - len(found["lead"].rstrip()),
            )


class Slip(NamedTuple):
    written: str
    meant: str
    text: str  # what follows it


def slip_across_words(leading: LeadingWord, heads: Iterable[str]) -> Slip | None:
    """Finds a head such as `CHECK-NEXT:` with one slip that has cut it in two or hit its colon, so that it is no word.

    CHECK- NEXT: ret        CHECK=NEXT: ret        CHECK-NEXT" ret        XFAI:: *

    A cut after the first letter, as in `C HECK:` and `R/UN:`, is the usual way to switch a line off on purpose.
    """
    if len(leading.word) == 1:
        return None
    line = leading.word + leading.modifiers + leading.rest
    for head in heads:
        for size in (len(head), len(head) + 1, len(head) - 1):
            written, text = line[:size], line[size:]
            is_one_word = written.rstrip(": ") == leading.word and written.count(":") == 1
            has_only_lost_its_colon = written.rstrip() == head[:-1]
            ends_here = len(written) == size and not text[:1].strip() and not written.endswith(" ")
            if ends_here and not is_one_word and not has_only_lost_its_colon and one_typo_apart(written, head):
                return Slip(written, head, text.strip())
    return None


def is_prose(text: str) -> bool:
    """Whether the text reads as a sentence, and not as a pattern or a command."""
    words = text.lstrip(":;").split()
    return len(words) > 1 and "{{" not in text and "[[" not in text and _PROSE.search(text) is not None


def one_typo_apart(first: str, second: str) -> bool:
    """Whether one character added, dropped or changed, or two neighbours swapped, makes one word of the other."""
    if first == second or abs(len(first) - len(second)) > 1:
        return False
    first, second = difference(first, second)
    return max(len(first), len(second)) == 1 or (len(first) == 2 and first == second[::-1])


def difference(first: str, second: str) -> tuple[str, str]:
    """Returns what is left of two words without the start and the end that they share."""
    while first and second and first[0] == second[0]:
        first, second = first[1:], second[1:]
    while first and second and first[-1] == second[-1]:
        first, second = first[:-1], second[:-1]
    return first, second
