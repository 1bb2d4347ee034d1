"""Finds lines that were meant as `RUN:`, `XFAIL:` and their kin and are not read, and ones that are read by mistake."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from filecheck.lint import Finding
from filecheck.lint.labels import Label, is_prose, labels, one_typo_apart
from pylit.model.errors import PylitError
from pylit.script.conditions import features_in
from pylit.script.directives import ALLOW_RETRIES, CONDITIONS, DEFINE, END, KEYWORDS, REDEFINE
from pylit.script.scan import RUN, RUN_EACH, scan, starts_word

_WORDS = [keyword.removesuffix(":") for keyword in KEYWORDS if keyword != END]
_TURNS = ("AWAIT", "SEND")
# What the text after each keyword looks like.
_SHAPES = {
    RUN: r".*(?:%[a-zA-Z{]|\||\\$)",
    RUN_EACH: r"[-\w]+\s*=",
    ALLOW_RETRIES: r"\d+$",
    DEFINE: r"%\{.*\}\s*=",
    REDEFINE: r"%\{.*\}\s*=",
}


class KeywordFinding(NamedTuple):
    keyword: str  # the one that the line has, or was meant to have
    finding: Finding


def keyword_findings(data: bytes) -> Iterator[KeywordFinding]:
    read = list(scan(data, KEYWORDS))
    end = next((line for line, keyword, text in read if keyword == END and not text.strip()), None)
    lines, taken = data.split(b"\n"), {line for line, _, _ in read}
    for line, keyword, _ in read:
        source = lines[line - 1]
        if line == end:
            hidden = sum(later > line and word != END for later, word, _ in read)
            if hidden and re.search(rb"\w\W*END\.\s*$", source):
                message = f"this line ends in 'END.', which hides the {hidden} directives below it; reword it"
                yield KeywordFinding(keyword, Finding(line, "keyword", message))
            break
        if keyword != END and not starts_word(source, source.find(keyword.encode())):
            message = f"'{keyword}' is read even at the end of a longer word; to switch it off, remove its colon"
            yield KeywordFinding(keyword, Finding(line, "keyword", message))
    has_dialogue = re.search(rb"--dialogue[ =]%s\s", data)
    for label in labels(data.decode("utf-8", "replace")):
        finding = _near_miss(label) if label.line not in taken and (end is None or label.line < end) else None
        if finding := finding or (_lost_turn(label) if has_dialogue else None):
            yield finding


def _lost_turn(label: Label) -> KeywordFinding | None:
    """A line of a `with-tty` dialogue that would be passed over."""
    if label.word in _TURNS and not label.has_colon:
        return _lacks_colon(label)
    for turn in _TURNS if label.has_colon and label.word not in _TURNS else ():
        if label.word.upper() == turn or (label.word.isupper() and one_typo_apart(label.word, turn)):
            return _misspelled(label, f"{turn}:")
    return None


def _near_miss(label: Label) -> KeywordFinding | None:
    text = label.rest.lstrip(" \t:;\uff1a").removesuffix("*/").strip()
    if label.modifiers or not text:
        return None
    if label.word in _WORDS and not label.has_colon:
        if re.match(r"[\s;\uff1a]", label.rest) and _fits(f"{label.word}:", text, label, surely=True):
            return _lacks_colon(label)
    elif label.has_colon and (word := _keyword_meant(label.word.upper())):
        surely = label.word[1:] != label.word[1:].lower()
        if _fits(f"{word}:", text, label, surely):
            return _misspelled(label, f"{word}:")
    return None


def _lacks_colon(label: Label) -> KeywordFinding:
    message = f"'{label.word}' needs a colon right after it, or it is ignored"
    return KeywordFinding(f"{label.word}:", Finding(label.line, "colon", message))


def _misspelled(label: Label, keyword: str) -> KeywordFinding:
    message = f"'{label.word}:' is not a directive; write '{keyword}'"
    return KeywordFinding(keyword, Finding(label.line, "misspelled", message))


@lru_cache(maxsize=4096)
def _keyword_meant(written: str) -> str | None:
    return next((word for word in _WORDS if _is_slip(written, word)), None)


def _is_slip(written: str, word: str) -> bool:
    """`RUNX:` and `R-UN:` are how a line is switched off on purpose."""
    if written.replace("_", "-") == word.replace("_", "-"):
        return True
    if word == "RUN":
        return written in ("RNU", "URN", "RUM", "RUNN", "RUUN", "RRUN", "RUNS", "RU", "RN", "UN", "RIN")
    return one_typo_apart(written, word) and written != "FAIL" and not written.endswith("X")


def _fits(keyword: str, text: str, label: Label, surely: bool) -> bool:
    """Whether the text could follow that keyword. `surely` says that the word itself is hardly one of a sentence."""
    if keyword in CONDITIONS:
        return (surely or (label.in_comment and text[0] != "-")) and not is_prose(text) and _are_conditions(text)
    if re.match(_SHAPES[keyword], text):
        return keyword != RUN or "%s" in text or "%t" in text or not is_prose(text)
    if keyword != RUN or is_prose(text) or not label.in_comment:
        return False
    return text[0].islower() and (surely or label.word.islower())


def _are_conditions(text: str) -> bool:
    try:
        return all(part.strip() == "*" or features_in(part) for part in text.split(","))
    except PylitError:
        return False
