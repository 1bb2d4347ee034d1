"""Takes what is particular to one test out of a text, so that the texts of one cause become equal.

There are two kinds of text. `mask_message` is for a tool's sentences, and `mask_code` for the lines that are checked.
"""

import os
import re
from functools import lru_cache
from hashlib import blake2b

from pylit.model.cause import Cause, CauseKind
from pylit.model.test import Test
from pylit.system.terminal import one_line
from pylit.system.wording import elided

GAP = "..."  # stands for a name, a path or a type
BLOCK = re.compile(r"\{\{.*?\}\}+|\[\[.*?\]\]+")  # of a check's pattern
_ID_BYTES = 4
LONGEST_LINE = 1000  # characters; the rest of a line is not looked at
_SUMMARY_ENDS = (150, 50)  # characters
_QUOTE_ENDS = (55, 25)  # two such quotes fit in a summary
_CODE_QUOTE = re.compile(r"`([^`]*)`")

# `a.c:1:2:`, `<stdin>:1` or `a.c(1):`. It is tried only at the start of a word, to stay quick on a long one.
_PLACE = re.compile(r"""(?<![^\s:'"`(])(?=[^\s:]*[./<])[^\s:'"`(]++(?:(?::\d+)+:?|\(\d+(?:,\d+)?\):)""")
# A word with one slash, as in `and/or`, is a path only if it starts with a dot or has an extension.
_PATH = re.compile(r"(?<![\w<.+/-])(?:[~.]{0,2}|[\w.+-]+(?=/[\w+-]*[./]\w))(?:/[\w.+@%=-]+)+/?")
_FILE_NAME = re.compile(
    r"(?<![\w.@%$-])[\w+-]+(?:\.[\w+-]+)*\.(?:[chsSoaf]|cc|cpp|hpp|cu|hip|cl|ll|bc|mlir|f90|so|py|rs)\b(?!\.\w)"
)
_ALIAS = re.compile(r" \((?:aka|vector of) .*?['a-z]\)(?!')")  # clang's `'T' (aka 'int')`
_QUOTED = re.compile(r"""(?<!\w)(?:['`‘](?P<single>.*?)['`’]|"(?P<double>.*?)")(?!\w)""")  # noqa: RUF001
# A name without quotes: all that follows `symbol:`, or the word after `in function`.
_THING = "(?:symbol|function|variable|identifier|section|kernel|file|type)"
_NAMED = re.compile(rf"\b({_THING}): .*|\b((?:in|for|of) {_THING}) [^\s,:'.]+")
_NUMBER = re.compile(r"0x[0-9a-fA-F]+|(?<!\bi)(?<!\d)\d+")  # but not the 32 of `i32`
_IDENTIFIER = re.compile(r"(?<![\w-])[A-Za-z]*_\w+")  # has an underscore, which no word of a sentence has
_SIGIL_NAME = re.compile(r"""(?<![\w%@])([%@])(?:"[^"]*"|[\w.$-]+)|([!^]|(?<!, )#)(?:bb)?\d+""")
_PARTICULAR_BLOCK = re.compile(r"\{\{\.[*+]\}\}|\[\[.*?\]\]+")  # a wildcard, or a variable


@lru_cache(maxsize=1024)
def make_cause(kind: CauseKind, summary: str, headline: str = "") -> Cause:
    summary = " ".join(one_line(summary).split())
    cause_id = blake2b(f"{kind}\0{summary}".encode(), digest_size=_ID_BYTES).hexdigest()
    return Cause(cause_id, kind, _short(summary), _short(" ".join(one_line(headline).split()) or summary))


def _short(text: str) -> str:
    """Each quote is shortened by itself first, so that its backticks stay, with what is said of it."""
    if len(text) > sum(_SUMMARY_ENDS):
        text = _CODE_QUOTE.sub(lambda quote: f"`{elided(quote[1], *_QUOTE_ENDS)}`", text)
    return elided(text, *_SUMMARY_ENDS)


def without_paths(text: str, test: Test) -> str:
    """The test's own directories go first, since no pattern can tell where a path with a space in it ends."""
    suite = test.suite
    if os.path.isabs(test.file):  # in a result file it is not, and may be only the end of a path
        text = text.replace(test.file, "/dir/test")
    for folder in (os.path.dirname(test.file), suite.temp_root, suite.exec_root, suite.source_root):
        if folder and os.path.isabs(folder) and folder != os.sep:
            text = text.replace(folder, "/dir")
    if "." in (name := os.path.basename(test.file)):
        text = text.replace(name, "test.c")
    text = _PLACE.sub(GAP + ":", text)
    return _FILE_NAME.sub(GAP, _PATH.sub(GAP, text))


def mask_message(text: str, test: Test) -> str:
    """A flag stays, since each flag that a tool drops is a change of its own.

    a.c:3: no member 'x' in 'S' (aka 'T')    ...: no member '...' in '...'
    unknown argument '-fold=3'               unknown argument '-fold=N'
    """
    text = _ALIAS.sub("", without_paths(text[:LONGEST_LINE], test))
    text = _QUOTED.sub(_masked_quote, text)
    text = _NAMED.sub(rf"\1\2 {GAP}", text)
    text = _IDENTIFIER.sub(GAP, _SIGIL_NAME.sub(GAP, text))
    text = re.sub(r"\bi\d+\b", GAP, text)  # a type
    return mask_numbers(text)


def _masked_quote(quoted: re.Match[str]) -> str:
    inside = quoted["single"] or quoted["double"] or ""
    is_flag = inside.startswith("-")
    is_punctuation = not any(character.isalnum() for character in inside)
    return f"'{inside if is_flag or is_punctuation else GAP}'"


def mask_numbers(text: str) -> str:
    return _NUMBER.sub("N", text)


def mask_code(text: str, test: Test) -> str:
    """`%5 = call @f({{.*}}) #2` becomes `%... = call @...(...) #...`."""
    if not text or text.isalnum():  # as most changes are
        return text
    text = _SIGIL_NAME.sub(_masked_name, _PARTICULAR_BLOCK.sub(GAP, text[:LONGEST_LINE]))
    return re.sub(r"\.{4,}", GAP, without_paths(text, test))


def _masked_name(name: re.Match[str]) -> str:
    is_the_compilers = name[0].startswith(("@llvm.", "@__"))  # an intrinsic or a function of the runtime
    return name[0] if is_the_compilers else (name[1] or name[2]) + GAP
