"""Reads the command line and FILECHECK_OPTS by the rules of LLVM's option parser."""

from __future__ import annotations

from filecheck.syntax.source import CannotCheck, Fault, Options, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

# Where one of these is given twice, the value that is further right here wins.
DUMP_WHEN = ("never", "fail", "always", "help")
DUMP_FILTERS = ("error", "annotation", "annotation-full", "all")

_MATCH_SWITCHES = {
    "allow-deprecated-dag-overlap": "allow_dag_overlap",
    "allow-empty": "allow_empty",
    "allow-unused-prefixes": "allow_unused_prefixes",
    "enable-var-scope": "enable_var_scope",
    "ignore-case": "ignore_case",
    "match-full-lines": "match_full_lines",
    "reject-empty-vars": "reject_empty_vars",
    "strict-whitespace": "strict_whitespace",
}
_COMMAND_SWITCHES = {"color": "color", "update": "update", "v": "verbose", "vv": "very_verbose"}
_LISTS = {
    "check-prefix": "prefixes",
    "check-prefixes": "prefixes",
    "comment-prefixes": "comment_prefixes",
    "implicit-check-not": "implicit_not",
    "D": "defines",
}
_REQUESTS = ("h", "help", "help-hidden", "help-list", "help-list-hidden", "version")
# Every LLVM tool takes these, and they mean nothing to a check.
_IDLE_SWITCHES = (
    *("debug-counter-break-on-last", "disable-symbolication", "print-all-options", "print-debug-counter"),
    *("print-debug-counter-queries", "print-options", "sort-timers", "stats", "stats-json", "track-memory"),
)
_IDLE_VALUES = ("crash-diagnostics-dir", "debug-counter", "info-output-file", "rng-seed")
_VALUED = {*_LISTS, *_IDLE_VALUES, "dialect", "dump-input", "dump-input-context", "dump-input-filter", "input-file"}
_KNOWN = {*_VALUED, *_MATCH_SWITCHES, *_COMMAND_SWITCHES, *_REQUESTS, *_IDLE_SWITCHES}


class Arguments:
    """What the command was asked to do. An instance overrides the defaults."""

    check_file = ""
    input_file = "-"
    request = ""  # "help" or "version", in place of a check
    dump_when = ""
    dump_filter = ""
    dump_context: int | None = None
    verbose = False
    very_verbose = False
    color: bool | None = None
    update = False

    def __init__(self) -> None:
        self.options = Options()


def parse_arguments(words: Sequence[str]) -> Arguments:
    """Raises CannotCheck for a flag that is unknown or has a bad value."""
    arguments = Arguments()
    rest = iter(words)
    files: list[str] = []
    for word in rest:
        if word == "--":
            files += rest
        elif word[:1] != "-" or word == "-":
            files.append(word)
        else:
            for name, value in _flags(word):
                _apply(arguments, name, value, rest)
                if arguments.request:
                    return arguments
    if len(files) > 1:
        hint = f"got {', '.join(files)}; the input comes on standard input, or from --input-file"
        raise CannotCheck(Fault("filecheck: Too many positional arguments specified!", hint=hint))
    if arguments.options.reject_empty_vars and not arguments.options.python_dialect:
        raise _bad("reject-empty-vars", "needs --dialect=python")
    arguments.check_file = files[0] if files else ""
    return arguments


def _flags(word: str) -> list[tuple[str, str | None]]:
    """The flags in a word, with their values. One-letter flags can share a word, and -D takes the rest of it."""
    body = word[2:] if word[1] == "-" else word[1:]
    name, equals, value = body.partition("=")
    if name in _KNOWN and name != "D":
        return [(name, value if equals else None)]
    tail = body.lstrip("vh")
    flags: list[tuple[str, str | None]] = [(letter, None) for letter in body[: len(body) - len(tail)]]
    if tail.startswith("D"):
        return [*flags, ("D", tail[1:] or None)]
    if flags and tail[:1] in ("", "="):
        return [*flags[:-1], (flags[-1][0], value if equals else None)]
    from difflib import get_close_matches

    hint = "".join(f"Did you mean '--{near}{equals}{value}'?" for near in get_close_matches(name, sorted(_KNOWN), 1))
    raise CannotCheck(Fault(f"filecheck: Unknown command line argument '{word}'.  Try: 'filecheck --help'", hint=hint))


def _apply(arguments: Arguments, name: str, value: str | None, rest: Iterator[str]) -> None:
    if name in _VALUED:
        if value is None and name != "D":
            value = next(rest, None)
        if value is None:
            raise _bad(name, "requires a value!")
        _set_value(arguments, name, value)
    elif name in _REQUESTS:
        if value is not None:
            raise _bad(name, f"does not allow a value! '{value}' specified.")
        arguments.request = "version" if name == "version" else "help"
    else:
        on = not value or value in ("1", "true", "True", "TRUE")
        if not on and value not in ("0", "false", "False", "FALSE"):
            raise _bad(name, f"'{value}' is invalid value for boolean argument! Try 0 or 1")
        if name in _MATCH_SWITCHES:
            setattr(arguments.options, _MATCH_SWITCHES[name], on)
        elif name in _COMMAND_SWITCHES:
            setattr(arguments, _COMMAND_SWITCHES[name], on)


def _set_value(arguments: Arguments, name: str, value: str) -> None:
    if field := _LISTS.get(name):
        items = encode(value).split(b",") if name.endswith("prefixes") else [encode(value)]
        setattr(arguments.options, field, [*getattr(arguments.options, field), *items])
    elif name == "input-file":
        arguments.input_file = value
    elif name == "dump-input":
        arguments.dump_when = _stronger(name, arguments.dump_when, value, DUMP_WHEN)
    elif name == "dump-input-filter":
        arguments.dump_filter = _stronger(name, arguments.dump_filter, value, DUMP_FILTERS)
    elif name == "dump-input-context":
        arguments.dump_context = max(arguments.dump_context or 0, _unsigned(name, value))
    elif name == "dialect":
        arguments.options.python_dialect = _stronger(name, "", value, ("llvm", "python")) == "python"


def _stronger(name: str, old: str, new: str, choices: tuple[str, ...]) -> str:
    if new not in choices:
        raise _bad(name, f"Cannot find option named '{new}'!", "choose from " + ", ".join(choices))
    return max(old or new, new, key=choices.index)


def _unsigned(name: str, value: str) -> int:
    from filecheck.syntax.formats import HEX_DIGITS, integer, split_radix

    radix, prefix = split_radix(encode(value))
    digits = encode(value)[prefix:]
    if not digits or digits.strip(HEX_DIGITS if radix == 16 else HEX_DIGITS[:radix]) or integer(digits, radix) >> 32:
        raise _bad(name, f"'{value}' value invalid for uint argument!")
    return integer(digits, radix)


def _bad(name: str, problem: str, hint: str = "") -> CannotCheck:
    return CannotCheck(Fault(f"filecheck: for the {'-' * min(len(name), 2)}{name} option: {problem}", hint=hint))


def split_words(text: str) -> list[str]:
    """Splits FILECHECK_OPTS or a response file. Unlike in a shell, a backslash always escapes, and `''` is no word."""
    words = [""]
    quote = ""
    chars = iter(text)
    for char in chars:
        if char == "\\":
            words[-1] += next(chars, char)
        elif char == quote or (not quote and char in "'\""):
            quote = "" if quote else char
        elif quote or char not in " \t\r\n":
            words[-1] += char
        else:
            words.append("")
    return [word for word in words if word]
