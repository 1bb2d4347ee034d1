"""Tells a remark that is laid out like a check from a check, by the lines around it. `dead` uses it."""

import re
from collections.abc import Sequence
from itertools import takewhile

from filecheck.lint.leading_words import LeadingWord

_HAS_LABEL = re.compile(r"\W*[-\w]+:")
_RUN_LINE = re.compile(r"\W*RUN:")


def are_remarks(words: Sequence[LeadingWord], text: str) -> bool:
    """Whether all these lines of the text, which start with the same word and a colon, are remarks."""
    lines = [line.strip() for line in text.split("\n")]
    return all(
        _labels_quoted_code(word, lines) or _heads_a_run_line(word, lines) or _marks_a_region(word) for word in words
    )


def _labels_quoted_code(word: LeadingWord, lines: list[str]) -> bool:
    """Whether the word labels a statement of a program that a comment quotes.

    ;     for (i = 0; i < n; i++)
    ; S1:   A[i] = 2;
    """

    def continues_the_comment(line: str) -> bool:
        return line.startswith(word.lead) and line != word.lead

    if not word.in_comment or not word.rest.endswith(";"):
        return False
    above = takewhile(continues_the_comment, reversed(lines[: word.line - 1]))
    below = takewhile(continues_the_comment, lines[word.line :])
    return any(line.endswith(("{", "}", ")", ";")) and not _HAS_LABEL.match(line) for line in (*above, *below))


def _heads_a_run_line(word: LeadingWord, lines: list[str]) -> bool:
    """Whether the line starts a paragraph, and a RUN line comes next.

    // PASS: size == limit
    // RUN: tool --size=8 %s
    """
    if not 1 < word.line < len(lines):
        return False
    previous, following = lines[word.line - 2], lines[word.line]
    return previous in ("", word.lead) and _RUN_LINE.match(following) is not None


def _marks_a_region(word: LeadingWord) -> bool:
    """As in `// GENERATED_CODE:BEGIN`."""
    return word.rest in (":BEGIN", ":END")
