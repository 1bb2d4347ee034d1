"""Words the cause of a line that nearly matched: the first change in it, without what is particular to the test.

A line may have several changes. Only the first counts, so that one change is one cause, whatever it comes with:

    the check               the line                                    the cause
    define void @f()        define dso_local void @f()                  `dso_local` is new
    define i8* @g(i32)      define dso_local ptr @g(i32 noundef)        `dso_local` is new
    call void @h(i8* %p)    call void @h(ptr noundef %p)                typed pointers became `ptr`
    %5 = add i32 %4, 1      %6 = add i32 %5, 1                          `%` values have other names or numbers
"""

import re

from filecheck.render.mismatch import Edit, Mismatch
from pylit.causes.masks import BLOCK, make_cause, mask_code, mask_numbers
from pylit.model.cause import Cause
from pylit.model.test import Test

TYPED_POINTERS = "typed pointers became `ptr`"
# By the sign that starts a name.
_RENAMED = {
    "%": "`%` values have other names or numbers",
    "!": "`!` metadata is numbered differently",
    "#": "`#` attribute groups are numbered differently",
    "^": "`^` blocks are numbered differently",
    ".": "`.L` labels are numbered differently",
}
# `%ar` of `%array`, `!` of `!12`, `.` of `.LBB0_1`, `#` of `@f() #2`; but not the `#` of Arm's `add x0, x0, #4`.
_NAME_SO_FAR = re.compile(r"(?:[%!^]|(?<!, )#|(?<!\w)\.(?=L))[\w.]*$")
_ONE_NAME = re.compile(r"[%!#^]?[\w.]+")
_REGISTER = re.compile(r"([abdqrstvwxz])\d+")
# x86's, by width. Another of the same width is incidental, but `%eax` that became `%rax` is a change.
_X86_REGISTER = re.compile(
    r"(?P<b64>r(?:[a-d]x|[sd]i|[bs]p|[89]|1[0-5]))|(?P<b32>e(?:[a-d]x|[sd]i|[bs]p)|r\d+d)"
    r"|(?P<b16>[a-d]x|[sd]i|[bs]p|r\d+w)|(?P<b8>[a-d][lh]|[sd]il|[bs]pl|r\d+b)"
    r"|(?P<xmm>xmm\d+)|(?P<ymm>ymm\d+)|(?P<zmm>zmm\d+)"
)
_OTHER_REGISTERS = "other registers are used"
_DIGITS_ONLY = re.compile(r"\{\{\[0-9\][+*]\}\}|\[\[\w+:\[0-9\][+*]\]\]")
_PLACE_SO_FAR = re.compile(r"(?:\.\w+:|\b(?:line|col|column)(?:: ?| ))(?:\d+:)?$")  # `a.c:`, `a.c:3:`, `line: `
_VARIABLE = re.compile(r"\[\[#?[$@]?\w+(?: ?[+-] ?\d+)?\]\]")
_BOUND = re.compile(r"\[\[#[^\]]*[<>][^\]]*\]\]")
_TYPED_POINTER = re.compile(r"(?:\bi\d+|%[\w.]+|[\])>}])\*+(?:[ ,)]|$)")
_OPAQUE_POINTER = re.compile(r"(?<![\w%@.])ptr\b")
# The same two in the name of an intrinsic: `llvm.memset.p0i8` has become `llvm.memset.p0`.
_TYPED_IN_NAME = re.compile(r"p\d\w+(?:\.p\d\w+)*")
_OPAQUE_IN_NAME = re.compile(r"p\d(?:\.p\d)*")
_MOST_WORDS = 4  # of each side of a replacement


def first_change(mismatch: Mismatch, test: Test) -> Cause:
    """New value numbers and line numbers mostly follow from another change, so they count only if there is no other."""
    for edit in mismatch.edits:
        if not _incidental(edit):
            if not (edit.wanted + edit.found).strip():
                return make_cause("check", _blank_change(edit))
            return make_cause("check", _summary(edit, mismatch, test), _worded(edit.wanted.strip(), edit.found.strip()))
    first = mismatch.edits[0]
    return make_cause("check", _incidental(first), _worded(first.wanted.strip(), first.found.strip()))


def _worded(wanted: str, found: str) -> str:
    if wanted and found:
        return f"`{wanted}` became `{found}`"
    return f"`{wanted}` is gone" if wanted else f"`{found}` is new"


def _blank_change(edit: Edit) -> str:
    """Names the sign beside the blank, as the words there are particular to the test: `int [2]` became `int[2]`."""
    where = "between two words"
    if sign := re.match(r"[^\w\s]", edit.after):
        where = f"before `{sign[0]}`"
    elif sign := re.search(r"[^\w\s]$", edit.before):
        where = f"after `{sign[0]}`"
    elif not edit.before or not edit.after:
        where = "at the end of a line" if edit.before else "at the start of a line"
    if edit.wanted and edit.found:
        return f"the white space {where} differs"
    return f"the white space {where} is {'gone' if edit.wanted else 'new'}"


def _incidental(edit: Edit) -> str:
    """Returns the summary of a change that is only in a value's name or in a line number, and "" for any other."""
    before, wanted, found, _ = edit
    if "@LINE" in wanted or (wanted.isdecimal() and found.isdecimal() and _PLACE_SO_FAR.search(before)):
        return "line or column numbers differ"
    old, new = _X86_REGISTER.fullmatch(wanted), _X86_REGISTER.fullmatch(found)
    if old and new and old.lastgroup == new.lastgroup:
        return _OTHER_REGISTERS
    if old and new and before.endswith("%"):
        return ""
    is_one_word = _ONE_NAME.fullmatch(found) and _ONE_NAME.fullmatch(BLOCK.sub("x", wanted))
    if is_one_word and (name := _NAME_SO_FAR.search(before + found[:1])):
        is_named_now = _DIGITS_ONLY.fullmatch(wanted) and name[0].startswith("%")
        return "`%` values that had numbers now have names" if is_named_now else _RENAMED[name[0][0]]
    if is_one_word and _VARIABLE.fullmatch(wanted):
        return "a variable of the checks does not have the value that it captured"
    old, new = _REGISTER.fullmatch(wanted), _REGISTER.fullmatch(found)
    is_quoted = before.endswith('"')  # as the CPU in `"-target-cpu" "z10"` is
    return _OTHER_REGISTERS if old and new and old[1] == new[1] and not is_quoted else ""


def _summary(edit: Edit, mismatch: Mismatch, test: Test) -> str:
    wanted, found = edit.wanted.strip(), edit.found.strip()
    word_before = "".join(edit.before.split()[-1:])
    if _BOUND.fullmatch(wanted):
        return f"the number after `{mask_numbers(mask_code(word_before, test))}` is out of bounds"
    if _TYPED_IN_NAME.fullmatch(wanted) and _OPAQUE_IN_NAME.fullmatch(found):
        return TYPED_POINTERS
    if _is_about_pointers(edit, mismatch):
        attributes = re.match(r"((?:[a-z_]+ )+)ptr\b", found)  # as in `dso_local ptr`; those come first
        if not attributes or not re.fullmatch(r"\S+\*", wanted):
            return TYPED_POINTERS
        wanted, found = "", attributes[1]

    wanted, found = mask_code(wanted, test), mask_code(found, test)
    if wanted and wanted == found:
        return "a name or a path differs"
    follows_flag = word_before.startswith(("-", '"-'))
    if follows_flag and not re.search(r"\w", wanted + found):  # the flag is spelled in a new way
        return f"{_worded(wanted, found)} after `{mask_code(word_before, test)}`"
    if wanted and found:
        return _worded(_first_words(wanted), _first_words(found))
    return _worded(_keyword(wanted), _keyword(found))


def has_outdated_pointer(pattern: str, checked_input: bytes) -> bool:
    """Whether a pattern with `i8*` or `%struct.S*` was searched for in IR that has `ptr`, where it can never match."""
    return bool(_TYPED_POINTER.search(BLOCK.sub("", pattern))) and b" ptr " in checked_input


def _is_about_pointers(edit: Edit, mismatch: Mismatch) -> bool:
    """LLVM's IR now has `ptr` for every `T*`. The types are as particular to a test as its names are."""
    has_typed_pointer = _OPAQUE_POINTER.search(mismatch.text) and "*" in BLOCK.sub("", mismatch.pattern)
    return bool(has_typed_pointer and ("*" in BLOCK.sub("", edit.wanted) or _OPAQUE_POINTER.match(edit.found.strip())))


def _first_words(text: str) -> str:
    return " ".join(text.split()[:_MOST_WORDS])


def _keyword(text: str) -> str:
    """Of several words that came or went together, the first is the change: `align` of `, align 8, !tbaa !3`."""
    words = text.replace(",", " ").split()
    start = next((index for index, word in enumerate(words) if re.search("[A-Za-z]", word)), None)
    if start is None:
        return _first_words(text)
    if re.fullmatch(r"i\d+", words[start]):  # a type says little without its value
        return " ".join(words[start : start + 2])
    return words[start].strip(";()").partition("(")[0]
