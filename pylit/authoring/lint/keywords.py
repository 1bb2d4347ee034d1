"""Finds lines that were meant as `RUN:`, `XFAIL:` or the like and are not read, and lines that are read by accident.

    // REQUIRE: linux            misspelled    ignored, so the test runs everywhere
    // XFAIL *                   colon         ignored too
    // NORUN: cc %s              keyword       runs, since lit reads a keyword at the end of any word
    // Tests the BACKEND.        keyword       is read as `END.`, and hides the directives below it

Comments are full of sentences such as "Run: the slow path" or "Requires a GPU". So a near miss is reported only if the
text after it could really follow that keyword.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from filecheck.lint import Finding
from filecheck.lint.leading_words import LeadingWord, is_prose, leading_words, one_typo_apart, slip_across_words
from pylit.model.errors import PylitError
from pylit.script.conditions import features_in
from pylit.script.directives import ALLOW_RETRIES, CONDITIONS, DEFINE, END, KEYWORDS, REDEFINE
from pylit.script.scan import RUN, RUN_EACH, scan, starts_word

_KEYWORD_NAMES = [keyword.removesuffix(":") for keyword in KEYWORDS if keyword != END]
_DIALOGUE_NAMES = ("AWAIT", "SEND")  # the keywords of `with-tty --dialogue`
_FULL_WIDTH_COLON = "\uff1a"
# RUN is so short that most words one typo away from it are other words, such as FUN. So its typos are listed.
_NEXT_KEY_TO_RUN = ("EUN", "TUN", "RYN", "RIN", "RUB", "RUM")
_TYPOS_OF_RUN = ("RNU", "URN", "RUNN", "RUUN", "RRUN", "RUNS", "RU", "RN", "UN", *_NEXT_KEY_TO_RUN)
# What the text after each keyword looks like.
_TEXT_AFTER = {
    RUN: r".*(?:%[a-zA-Z{]|\||\\$)",  # it has a substitution, a pipe or a continuation
    RUN_EACH: r"[-\w]+\s*=",
    ALLOW_RETRIES: r"\d+$",
    DEFINE: r"%\{.*\}\s*=",
    REDEFINE: r"%\{.*\}\s*=",
}


class KeywordFinding(NamedTuple):
    keyword: str  # the one that the line has, or was meant to have
    finding: Finding


def keyword_findings(data: bytes) -> Iterator[KeywordFinding]:
    scanned = list(scan(data, KEYWORDS))
    keyword_by_line = {line: keyword for line, keyword, _ in scanned}
    end_line = next((line for line, keyword, text in scanned if keyword == END and not text.strip()), None)
    yield from _read_by_accident(data, keyword_by_line, end_line)

    has_dialogue = re.search(rb"--dialogue[ =]%s\s", data)
    for leading in leading_words(data.decode("utf-8", "replace")):
        is_above_end = end_line is None or leading.line < end_line
        finding = None
        if is_above_end and leading.line not in keyword_by_line:
            finding = _near_miss(leading) or _broken_keyword(leading)
        if finding is None and has_dialogue:
            finding = _dialogue_near_miss(leading)
        if finding:
            yield finding


def _read_by_accident(data: bytes, keyword_by_line: dict[int, str], end_line: int | None) -> Iterator[KeywordFinding]:
    lines = data.split(b"\n")
    for line, keyword in keyword_by_line.items():
        text = lines[line - 1]
        if line == end_line:
            hidden = [other for other in keyword_by_line if other > line and keyword_by_line[other] != END]
            ends_a_sentence = re.search(rb"\w\W*END\.\s*$", text)  # a deliberate `// END.` has no word before it
            if hidden and ends_a_sentence:
                message = f"this line ends in 'END.', which hides the {len(hidden)} directives below it; reword it"
                yield KeywordFinding(keyword, Finding(line, "keyword", message))
            return
        if keyword != END and not starts_word(text, text.find(keyword.encode())):
            message = f"'{keyword}' is read even at the end of a longer word; to switch it off, remove its colon"
            yield KeywordFinding(keyword, Finding(line, "keyword", message))


def _near_miss(leading: LeadingWord) -> KeywordFinding | None:
    """Returns the finding for a line that was meant as a directive, and has lost its colon or is misspelled."""
    text = leading.rest.lstrip(f" \t:;{_FULL_WIDTH_COLON}").removesuffix("*/").strip()
    if leading.modifiers or not text:
        return None
    if leading.has_colon:
        name = _name_meant(leading.word.upper())
        has_inner_capital = leading.word[1:] != leading.word[1:].lower()  # `REQUIRE:` has, and `Requires:` has not
        if name and _can_follow(f"{name}:", text, leading, in_capitals=has_inner_capital):
            return _misspelled(leading, f"{name}:")
    elif leading.word in _KEYWORD_NAMES:
        is_whole_word = re.match(rf"[\s;{_FULL_WIDTH_COLON}]", leading.rest)  # unlike in `RUN(x)`
        if is_whole_word and _can_follow(f"{leading.word}:", text, leading, in_capitals=True):
            return _lacks_colon(leading)
    return None


def _broken_keyword(leading: LeadingWord) -> KeywordFinding | None:
    """Returns the finding for a keyword that is cut in two or has something else for a colon: `XF AIL:`, `RUN"`."""
    if not leading.in_comment or not leading.word.isupper():
        return None
    slip = slip_across_words(leading, (f"{name}:" for name in _KEYWORD_NAMES if name[0] == leading.word[0]))
    if not slip or not slip.text or slip.written.endswith("X"):
        return None
    if not _can_follow(slip.meant, slip.text, leading, in_capitals=slip.meant != RUN):
        return None
    message = f"'{slip.written}' is not a directive; write '{slip.meant}'"
    return KeywordFinding(slip.meant, Finding(leading.line, "misspelled", message))


def _dialogue_near_miss(leading: LeadingWord) -> KeywordFinding | None:
    """Returns the finding for a line that a `with-tty` dialogue would skip, such as `AWIAT: x` or `SEND x`."""
    word = leading.word
    if word in _DIALOGUE_NAMES:
        return None if leading.has_colon else _lacks_colon(leading)
    if not leading.has_colon:
        return None
    for name in _DIALOGUE_NAMES:
        if word.upper() == name or (word.isupper() and one_typo_apart(word, name)):
            return _misspelled(leading, f"{name}:")
    return None


def _lacks_colon(leading: LeadingWord) -> KeywordFinding:
    message = f"'{leading.word}' needs a colon right after it, or it is ignored"
    return KeywordFinding(f"{leading.word}:", Finding(leading.line, "colon", message))


def _misspelled(leading: LeadingWord, keyword: str) -> KeywordFinding:
    message = f"'{leading.word}:' is not a directive; write '{keyword}'"
    return KeywordFinding(keyword, Finding(leading.line, "misspelled", message))


@lru_cache(maxsize=4096)
def _name_meant(written: str) -> str | None:
    """Returns the name of the keyword that a word in capitals stands for, such as REQUIRES for REQUIRE."""
    return next((name for name in _KEYWORD_NAMES if _is_typo(written, name)), None)


def _is_typo(written: str, name: str) -> bool:
    if written.replace("_", "-") == name.replace("_", "-"):
        return True
    if name == "RUN":
        return written in _TYPOS_OF_RUN
    # `FAIL:` is a common check prefix, and `XFAILX:` is how a line is switched off on purpose.
    is_deliberate = written == "FAIL" or written.endswith("X")
    return one_typo_apart(written, name) and not is_deliberate


def _can_follow(keyword: str, text: str, leading: LeadingWord, in_capitals: bool) -> bool:
    """Whether the text could follow that keyword. A word `in_capitals` is unlikely to be the start of a sentence."""
    if keyword in CONDITIONS:
        # `// Requires: linux` counts. `requires: linux` outside a comment may be YAML, and `-O2` is a flag.
        is_plausible = in_capitals or (leading.in_comment and not text.startswith("-"))
        return is_plausible and not is_prose(text) and _is_condition_list(text)
    has_the_shape = re.match(_TEXT_AFTER[keyword], text) is not None
    if keyword != RUN:
        return has_the_shape
    if has_the_shape:
        return "%s" in text or "%t" in text or not is_prose(text)
    # A bare command counts in `// RUN false` and `// run: false`, but `// Run: twice` is a remark.
    may_be_a_command = leading.in_comment and text[0].islower() and not is_prose(text)
    return may_be_a_command and (in_capitals or leading.word.islower())


def _is_condition_list(text: str) -> bool:
    try:
        return all(part.strip() == "*" or features_in(part) for part in text.split(","))
    except PylitError:
        return False
