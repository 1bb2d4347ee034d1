"""Finds lines that look like directives, but that no call of FileCheck reads.

There are three kinds: a lost colon (`CHECK-NEXT ret`), a misspelling (`CHECK-NXET: ret`), and a prefix that no RUN line
passes (`ARM: ret`). Comments are full of words that look much the same, so each rule asks for some further sign that
a check was meant.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence

from filecheck.lint.finding import Finding
from filecheck.lint.leading_words import LeadingWord, is_prose, leading_words, one_typo_apart, slip_across_words
from filecheck.lint.live import ParsedChecks
from filecheck.lint.remarks import are_remarks
from filecheck.syntax.checkfile import DEFAULT_COMMENT_PREFIXES, DEFAULT_PREFIXES
from filecheck.syntax.source import decode

_SUFFIXES = ("NEXT", "SAME", "EMPTY", "LABEL", "NOT", "DAG")
_DIRECTIVE = re.compile(rf"(.+?)(-(?:{'|'.join(_SUFFIXES)}|COUNT-\d+))?")
_LONGEST_HEAD = 60
_DASHES = re.compile(r"[_\u2010-\u2015-]+")
# A leading word with one of these in it is a remark, or a check that was switched off on purpose.
_REMARK = re.compile(
    r"FIXME|TODO|XXX|DISABLED|^(?:NOTES?|Note|NB|BROKEN|IMPORTANT|HACK|BUG|SEE|NOLINT\w*|SPDX)(?:$|-)|"
    r"^(?:RUN|XFAIL|REQUIRE|UNSUPPORTED|(?:RE)?DEFINE$|ALLOW_RETRIES|TIME[-_]?BOX$|AWAIT$|SEND$|COM$)|RUN$"
)
# What follows the name of a directive in a sentence about it, such as "CHECK lines are generated".
_ABOUT_A_DIRECTIVE = re.compile(
    r" (?:lines?|directives?|is|are|and|or|does|can|will|would|should|above|below)\b(?!.*%)"
)
# The number of a bug report or of a standards paper, such as `PR1234:`.
_REFERENCE = re.compile(r"(?:PR|DR|CWG|LWG|GH)-?\d+|[NP]\d{4}\w*")


def dead_lines(
    text: str, parses: Sequence[ParsedChecks], read_elsewhere: Callable[[str], bool], complete: bool
) -> Iterator[Finding]:
    """Reports the dead lines of a text, given how each known call of FileCheck parses it.

    `read_elsewhere` says whether a prefix has some other use. `complete` says that every call is known; without it,
    no prefix is reported as unused.
    """
    prefixes = {prefix for parsed in parses for prefix in _prefixes_of(parsed)}
    comments = {decode(each) for parsed in parses for each in parsed.options.comment_prefixes}
    comments.update(map(decode, DEFAULT_COMMENT_PREFIXES))
    live = {directive.line for parsed in parses for directive in parsed.directives}
    live.update(finding.line for parsed in parses for finding in parsed.refused)
    found = list(leading_words(text))
    # The lines that are read, as checks or as comments, show how this file lays out a directive. A layout is the
    # punctuation before the word (its lead) and the number of blanks between them: ("//", 1) for `// CHECK:`.
    settled = live | {leading.line for leading in found if leading.word in comments and leading.has_colon}
    layouts = {(leading.lead, leading.gap) for leading in found if leading.line in settled and leading.has_colon}
    leads = {lead for lead, _ in layouts}
    unused: dict[str, list[LeadingWord]] = {}
    for leading in found:
        prefix = _split(leading.word)[0]
        if leading.line in settled or (prefix not in prefixes and _REMARK.search(leading.word)):
            continue
        if leading.has_colon and prefix not in prefixes and read_elsewhere(prefix):
            continue
        usual_lead = leading.lead in leads
        finding = _near_miss(leading, prefixes, usual_lead)
        if finding is None and usual_lead:
            finding = _broken_head(leading, prefixes)
        if finding:
            settled.add(leading.line)  # a line may have two leading words, and gets one finding
            yield finding
        elif complete and leading.has_colon and prefix not in prefixes:
            unused.setdefault(prefix, []).append(leading)
    yield from _unused_prefixes(text, unused, prefixes, layouts)


def _unused_prefixes(
    text: str, candidates: dict[str, list[LeadingWord]], prefixes: Collection[str], layouts: set[tuple[str, int]]
) -> Iterator[Finding]:
    """Reports the candidates that were meant as prefixes. Each is a word that no call reads, with its lines."""
    leads = {lead for lead, _ in layouts}
    for prefix, all_lines in candidates.items():
        # A word with no suffix, outside a comment and unlike the live checks, is more likely an assembler's label.
        lines = [each for each in all_lines if each.word != prefix or each.lead in leads or each.in_comment]
        if not lines or _REFERENCE.fullmatch(prefix):
            continue
        may_be_checks = _laid_out_as_checks(prefix, lines, prefixes, layouts) and not are_remarks(lines, text)
        if may_be_checks or _plainly_checks(prefix, lines):
            yield _unused_prefix(prefix, lines, prefixes)


def _prefixes_of(parsed: ParsedChecks) -> list[str]:
    """Leaves out the empty prefix of `--check-prefixes=A,`. That call is reported as refused."""
    named = [prefix for prefix in parsed.options.prefixes if prefix]
    return [decode(prefix) for prefix in named or DEFAULT_PREFIXES]


def _split(word: str) -> tuple[str, str]:
    """Returns a directive's prefix, and its suffix with the hyphen."""
    found = _DIRECTIVE.fullmatch(word)
    return (found[1], found[2] or "") if found else (word, "")


def _near_miss(leading: LeadingWord, prefixes: Collection[str], usual_lead: bool) -> Finding | None:
    """Returns the finding for a line that was surely meant as a directive with one of those prefixes.

    `usual_lead` says that the line starts with the same comment mark as one of the file's live directives.
    """
    prefix, suffix = _split(leading.word)
    # `CHECK-NEXT` can hardly be a word of a sentence. A bare `CHECK` can, so the rest of its line has to fit too.
    plausible = bool(suffix) or (usual_lead and not is_prose(leading.rest))
    if not leading.has_colon:
        if prefix in prefixes and _lacks_colon(leading, prefix, suffix, plausible):
            return Finding(leading.line, "colon", _colon_message(leading))
        return None
    if prefix in prefixes:
        if leading.modifiers:
            return Finding(leading.line, "misspelled", f"'{leading.modifiers}' hides this check; write {{LITERAL}}")
        return None
    if meant := _directive_meant(leading, prefixes, plausible):
        return Finding(leading.line, "misspelled", f"'{leading.word}:' is not a directive; write '{meant}:'")
    return None


def _colon_message(leading: LeadingWord) -> str:
    if second_word := re.match(r" ([A-Z]+):", leading.rest):  # `CHECK MESSAGES:` has lost a hyphen, and not its colon
        return f"'{leading.word}{second_word[0]}' is not a check; did you mean '{leading.word}-{second_word[1]}:'?"
    return f"'{leading.word}' needs a colon right after it, or it is not a check"


def _broken_head(leading: LeadingWord, prefixes: Collection[str]) -> Finding | None:
    """Returns the finding for a directive that a slip has cut in two, or has left with something else for a colon.

    A head is all of a directive before its pattern, such as `CHECK-NEXT:`.
    """
    starts_alike = [each for each in sorted(prefixes) if leading.word[0] == each[0] and leading.word.isupper()]
    endings = [*(f"-{suffix}" for suffix in _SUFFIXES), "{LITERAL}", ""]
    if starts_alike and (count := re.search(r"(\d+):", leading.rest[:_LONGEST_HEAD])):
        endings.insert(0, f"-COUNT-{count[1]}")
    slip = slip_across_words(leading, (f"{prefix}{ending}:" for prefix in starts_alike for ending in endings))
    if not slip or is_prose(slip.text) or not (slip.text or slip.meant.endswith("-EMPTY:")):
        return None
    # `ARM. bx lr` and `ARM7 bx lr` may as well be remarks or code.
    is_bare = slip.meant.removesuffix(":") in prefixes
    if is_bare and not (leading.in_comment and ("CHECK" in slip.meant or slip.written.endswith(":"))):
        return None
    return Finding(leading.line, "misspelled", f"'{slip.written}' is not a directive; write '{slip.meant}'")


def _lacks_colon(leading: LeadingWord, prefix: str, suffix: str, plausible: bool) -> bool:
    """Whether a known prefix with no colon was meant as a directive, and is not a word in a sentence."""
    # The colon is there but misplaced or full-width, as in `CHECK :` or `CHECK NEXT:`.
    if re.match(r"\s+:(?!:)|\uff1a", leading.rest) or re.match(rf" +(?:{'|'.join(_SUFFIXES)}):", leading.rest):
        return leading.in_comment or plausible
    if not re.match(r"$|\s|;", leading.rest) or _ABOUT_A_DIRECTIVE.match(leading.rest):
        return False
    if suffix:
        return bool(leading.rest) or suffix == "-EMPTY"
    if re.fullmatch(r"\s*(?:\*/)?", leading.rest):  # the prefix is all that the comment says
        return False
    looks_like_a_check = leading.rest.startswith(";") or leading.has_blocks
    return plausible and ("CHECK" in prefix or (looks_like_a_check and leading.in_comment))


def _directive_meant(leading: LeadingWord, prefixes: Collection[str], plausible: bool) -> str | None:
    """Returns the directive that the word is a misspelling of, if there is one."""
    word = _DASHES.sub("-", leading.word).upper().rstrip("-")
    # The prefix is right but for its case and dashes, as in `check:` or `CHECK_NXET:`.
    for prefix in sorted(prefixes, key=lambda each: (-len(each), each)):
        start = _DASHES.sub("-", prefix).upper()
        if word == start:
            is_mostly_capitals = leading.word[:2].isupper() or leading.word[2:].isupper()
            unlike_an_asm_label = leading.in_comment and (is_mostly_capitals or leading.has_blocks)
            if plausible and (start == "CHECK" or unlike_an_asm_label):
                return prefix
        elif word.startswith(start) and (suffix := _suffix_meant(word[len(start) :])):
            return prefix + suffix
    # The suffix is in the middle, as in `CHECK-NEXT-ARM:`.
    for suffix in _SUFFIXES:
        if f"-{suffix}-" in leading.word and (prefix := leading.word.replace(f"-{suffix}-", "-", 1)) in prefixes:
            return f"{prefix}-{suffix}"
    # CHECK itself has a typo, as in `CHEKC:`. `CHECKS:` and `XCHECK:` are likely to be deliberate.
    written, suffix = _split(word)
    if "CHECK" in prefixes and one_typo_apart(written, "CHECK") and leading.word.isupper() and written.isalpha():
        return None if written.startswith("CHECK") or written.endswith("CHECK") else "CHECK" + suffix
    return None


def _suffix_meant(tail: str) -> str | None:
    """Returns the suffix that the text after a prefix was meant to be, such as `-NEXT` for `-NXET` or `NEXT`."""
    word = tail.removeprefix("-")
    if word in _SUFFIXES:
        return f"-{word}"
    count = re.fullmatch(r"([A-Z]+)-?(\d*)", word)
    if count and (count[1] == "COUNT" or one_typo_apart(count[1], "COUNT")):
        return f"-COUNT-{count[2] or 'N'}"
    if all(part in _SUFFIXES for part in word.split("-")):  # a directive has one suffix at most
        return f"-{word.rpartition('-')[2]}"
    close = [suffix for suffix in _SUFFIXES if one_typo_apart(word, suffix)]
    return f"-{close[0]}" if close and tail.startswith("-") and word.isalpha() else None


def _plainly_checks(prefix: str, lines: list[LeadingWord]) -> bool:
    """Whether the lines of an unused prefix have something that only checks have."""
    has_suffix = any(leading.word != prefix for leading in lines)
    if has_suffix:
        return prefix[0].isupper()
    named_as_check = prefix.startswith("CHECK")
    return prefix.isupper() and any(leading.has_blocks or (named_as_check and leading.rest[1:]) for leading in lines)


def _laid_out_as_checks(
    prefix: str, lines: list[LeadingWord], prefixes: Collection[str], layouts: set[tuple[str, int]]
) -> bool:
    """Whether the lines of an unused prefix are laid out just as the live checks are, and do not read as prose."""
    if not prefixes or not prefix.isupper():
        return False
    if len(prefix) == 1 and all(len(each) > 1 for each in prefixes):
        return False
    for leading in lines:
        has_pattern = bool(leading.rest[1:]) and not is_prose(leading.rest)
        if (leading.lead, leading.gap) not in layouts or leading.after_code or not has_pattern:
            return False
    checks_are_bare = not any(lead for lead, _ in layouts)
    return checks_are_bare or all(leading.in_comment for leading in lines)


def _unused_prefix(prefix: str, lines: list[LeadingWord], prefixes: Collection[str]) -> Finding:
    what = "this check never runs" if len(lines) == 1 else f"its {len(lines)} checks never run"
    if not prefixes:
        return Finding(lines[0].line, "prefix", f"nothing runs FileCheck on this file, so '{prefix}' is unused: {what}")
    close = sorted(each for each in prefixes if one_typo_apart(each, prefix) and each.isalpha())
    remedy = f"did you mean '{close[0]}'?" if close else "add it to --check-prefixes, or remove it"
    return Finding(lines[0].line, "prefix", f"no FileCheck call uses the prefix '{prefix}', so {what}; {remedy}")
