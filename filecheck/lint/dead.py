"""Finds lines that look like directives, and that no call of FileCheck reads."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence

from filecheck.lint.finding import Finding
from filecheck.lint.labels import Label, is_prose, labels, one_typo_apart
from filecheck.lint.live import Reading
from filecheck.syntax.checkfile import DEFAULT_COMMENT_PREFIXES, DEFAULT_PREFIXES
from filecheck.syntax.source import decode

_SUFFIXES = ("NEXT", "SAME", "EMPTY", "LABEL", "NOT", "DAG")
_DIRECTIVE = re.compile(rf"(.+?)(-(?:{'|'.join(_SUFFIXES)}|COUNT-\d+))?")
_DASHES = re.compile(r"[_\u2010-\u2015-]+")
# A label with one of these words in it is a remark, or a check that was switched off on purpose.
_REMARK = re.compile(
    r"FIXME|TODO|XXX|DISABLE|BROKEN|(?:^|[-_])(?:NOTES?|NB|WARNING|IMPORTANT|HACK|BUG|NOLINT\w*|SPDX)(?:$|[-_])|"
    r"^(?:RUN|XFAIL|REQUIRE|UNSUPPORTED|(?:RE)?DEFINE$|ALLOW_RETRIES|AWAIT$|SEND$|COM$)|RUN$"
)


def dead_lines(text: str, readings: Sequence[Reading], may_be_used: Callable[[str], bool]) -> Iterator[Finding]:
    """`readings` are the known calls of FileCheck on the text. `may_be_used` says if something else reads a prefix."""
    prefixes = {decode(each) for reading in readings for each in reading.options.prefixes or DEFAULT_PREFIXES}
    comments = {decode(each) for reading in readings for each in reading.options.comment_prefixes}
    comments.update(map(decode, DEFAULT_COMMENT_PREFIXES))
    live = {each.line for reading in readings for each in (*reading.directives, *reading.refused)}
    found = list(labels(text))
    taken = live | {label.line for label in found if label.word in comments and label.has_colon}
    styles = {label.lead for label in found if label.line in taken and label.has_colon}
    unused: dict[str, list[Label]] = {}
    for label in found:
        if label.line in taken or _REMARK.search(label.word):
            continue
        prefix = _split(label.word)[0]
        if label.has_colon and prefix not in prefixes and may_be_used(prefix):
            continue
        if finding := _near_miss(label, prefixes, label.lead in styles):
            taken.add(label.line)
            yield finding
        elif label.has_colon and prefix not in prefixes:
            unused.setdefault(prefix, []).append(label)
    for prefix, lines in unused.items():
        if checks := _checks_among(prefix, lines, prefixes, styles):
            yield _unused_prefix(prefix, checks, prefixes)


def _split(word: str) -> tuple[str, str]:
    """A directive's prefix, and its suffix with the hyphen."""
    found = _DIRECTIVE.fullmatch(word)
    return (found[1], found[2] or "") if found else (word, "")


def _near_miss(label: Label, prefixes: Collection[str], usual_style: bool) -> Finding | None:
    """The finding for a line that was surely meant as a directive with one of those prefixes."""
    prefix, suffix = _split(label.word)
    plausible = bool(suffix) or (usual_style and not is_prose(label.rest))
    if prefix in prefixes and not label.has_colon:
        if _lacks_colon(label, prefix, suffix, plausible):
            return Finding(label.line, "colon", f"'{label.word}' needs a colon right after it, or it is not a check")
    elif not label.has_colon:
        return None
    elif prefix in prefixes:
        if label.modifiers:
            return Finding(label.line, "misspelled", f"'{label.modifiers}' hides this check; write {{LITERAL}}")
    elif meant := _meant(label, prefixes, plausible):
        return Finding(label.line, "misspelled", f"'{label.word}:' is not a directive; write '{meant}:'")
    return None


def _lacks_colon(label: Label, prefix: str, suffix: str, plausible: bool) -> bool:
    if re.match(r"\s+:(?!:)|\uff1a", label.rest) or re.match(rf" +(?:{'|'.join(_SUFFIXES)}):", label.rest):
        return label.in_comment or plausible
    if not re.match(r"$|\s|;", label.rest) or is_prose(label.rest[:12] if suffix else label.rest):
        return False
    if suffix:
        return bool(label.rest) or suffix == "-EMPTY"
    if re.fullmatch(r"\s*(?:\*/)?", label.rest):
        return False
    marked = label.rest.startswith(";") or "{{" in label.rest or "[[" in label.rest
    return plausible and ("CHECK" in prefix or (marked and label.in_comment))


def _meant(label: Label, prefixes: Collection[str], plausible: bool) -> str | None:
    """The directive that a word is a slip for."""
    word = _DASHES.sub("-", label.word).upper().rstrip("-")
    for prefix in sorted(prefixes, key=lambda each: (-len(each), each)):
        start = _DASHES.sub("-", prefix).upper()
        if word == start:
            if plausible and (label.in_comment or start == "CHECK") and (start == "CHECK" or label.word[:2].isupper()):
                return prefix
        elif word.startswith(start) and (suffix := _suffix_meant(word[len(start) :])):
            return prefix + suffix
    written, suffix = _split(word)
    if "CHECK" in prefixes and one_typo_apart(written, "CHECK") and label.word.isupper() and written.isalpha():
        return None if written.startswith("CHECK") or written.endswith("CHECK") else "CHECK" + suffix
    return None


def _suffix_meant(tail: str) -> str | None:
    word = tail.removeprefix("-")
    if word in _SUFFIXES:
        return f"-{word}"
    if count := re.fullmatch(r"(COUNT|[A-Z]{4,6})-?(\d*)", word):
        if count[1] == "COUNT" or one_typo_apart(count[1], "COUNT"):
            return f"-COUNT-{count[2] or 'N'}"
    close = [suffix for suffix in _SUFFIXES if one_typo_apart(word, suffix)]
    return f"-{close[0]}" if close and tail.startswith("-") and word.isalpha() else None


def _checks_among(prefix: str, lines: list[Label], prefixes: Collection[str], styles: set[str]) -> list[Label]:
    """Those of an unused prefix's lines that are checks, and not remarks or labels in the test's own language."""
    if any(label.word != prefix for label in lines) and prefix[:1].isupper():
        return [label for label in lines if label.word != prefix or label.lead in styles or label.in_comment]
    lines = [label for label in lines if label.rest[1:].strip() and (label.lead in styles or label.in_comment)]
    if not prefix.isupper():
        return []
    if prefix.startswith("CHECK") or any("{{" in label.rest or "[[" in label.rest for label in lines):
        return lines
    if not prefixes or re.fullmatch(r"(?:PR|DR|CWG|N|P|C|GH)-?\d+\w*", prefix):
        return []
    return [] if any(is_prose(label.rest) or not label.in_comment for label in lines) else lines


def _unused_prefix(prefix: str, lines: list[Label], prefixes: Collection[str]) -> Finding:
    what = "this check never runs" if len(lines) == 1 else f"its {len(lines)} checks never run"
    if not prefixes:
        return Finding(lines[0].line, "prefix", f"nothing runs FileCheck on this file, so '{prefix}' is unused: {what}")
    close = sorted(each for each in prefixes if one_typo_apart(each, prefix) and each.isalpha())
    remedy = f"did you mean '{close[0]}'?" if close else "add it to --check-prefixes, or remove it"
    return Finding(lines[0].line, "prefix", f"no FileCheck call uses the prefix '{prefix}', so {what}; {remedy}")
