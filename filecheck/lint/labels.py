"""The words that stand where a directive would: first on a line, or first in a comment."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_WORD = r"(?P<word>[A-Za-z][\w\u2010-\u2015-]*)(?P<modifiers>\{[^{}]*\})?"
_FIRST = re.compile(rf"(?P<lead>\W*){_WORD}")
_TRAILING = re.compile(rf"(?P<lead>[/#;@!](?:(?<=[^:]/)[/*]+|(?<=\s[#;@!])[#;@!]*)[ \t]*){_WORD}")
_COMMENT_MARKS = frozenset("/#;@!*%-")
# Words that are common in sentences, and rare in a tool's output and in commands.
_PROSE = re.compile(
    r"(?i)(?<!\S)(?:the|a|an|this|that|these|those|we|it|its|is|are|was|be|been|should|must|will|would|does|"
    r"doesn't|don't|has|have|of|to|for|with|when|which|because|if|but|and|lines?|tests?|here|below|above|sure)(?![^\s.,:])"
)


class Label(NamedTuple):
    line: int
    lead: str  # the punctuation before it, without blanks: `//`, `#`, or nothing
    word: str
    modifiers: str  # such as `{LITERAL}`
    rest: str  # to the end of the line
    after_code: bool  # it is in a comment at the end of a line
    gap: int  # the blanks just before it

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


def labels(text: str) -> Iterator[Label]:
    for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        first = _FIRST.match(line)
        end = first.end() if first else 0
        for found in filter(None, (first, None if line.startswith(": ", end) else _TRAILING.search(line, end))):
            lead = "".join(found["lead"].split())
            if not lead.endswith(("'", '"', "`", "(", ".", "$", "<", "[")):
                rest, gap = line[found.end() :].rstrip(), len(found["lead"]) - len(found["lead"].rstrip())
                yield Label(number, lead, found["word"], found["modifiers"] or "", rest, found.start() > 0, gap)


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
    """What is left of two words without the start and the end that they share."""
    while first and second and first[0] == second[0]:
        first, second = first[1:], second[1:]
    while first and second and first[-1] == second[-1]:
        first, second = first[:-1], second[:-1]
    return first, second
