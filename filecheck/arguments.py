"""Parses the command line by the rules of LLVM's option parser, which differ from those of `argparse`.

A flag takes one dash or two. Its value follows `=` or is the next word, and a switch accepts `=0` or `=false`.
`cli` calls `parse_arguments`, and so does pylit, to learn what a FileCheck call in a test asks for.
"""

from __future__ import annotations

from filecheck.syntax.source import CannotCheck, Fault, Options, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from filecheck.functions import Style

# If one of these flags is given twice, the value that comes later in its list wins.
DUMP_WHEN = ("never", "fail", "always", "help")
DUMP_FILTERS = ("error", "annotation", "annotation-full", "all")

# These map the name of a flag to the attribute that it sets: on `Options`, or for a command switch on `Arguments`.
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
_COMMAND_SWITCHES = {"color": "color", "generate": "generate", "update": "update", "v": "verbose", "vv": "very_verbose"}
_LISTS = {
    "check-prefix": "prefixes",
    "check-prefixes": "prefixes",
    "comment-prefixes": "comment_prefixes",
    "implicit-check-not": "implicit_not",
    "D": "defines",
}
# These ask for a text in place of a check.
_REQUESTS = ("h", "help", "help-hidden", "help-list", "help-list-hidden", "version")
# Every LLVM tool takes these, and they mean nothing to a check.
_IGNORED_SWITCHES = (
    *("debug-counter-break-on-last", "disable-symbolication", "print-all-options", "print-debug-counter"),
    *("print-debug-counter-queries", "print-options", "sort-timers", "stats", "stats-json", "track-memory"),
)
_IGNORED_VALUED = ("crash-diagnostics-dir", "debug-counter", "info-output-file", "rng-seed")
_DUMP_FLAGS = ("dump-input", "dump-input-context", "dump-input-filter")
_VALUED = {*_LISTS, *_IGNORED_VALUED, *_DUMP_FLAGS, "dialect", "function", "input-file", "style"}
_KNOWN = {*_VALUED, *_MATCH_SWITCHES, *_COMMAND_SWITCHES, *_REQUESTS, *_IGNORED_SWITCHES}


class Arguments:
    """What the command was asked to do. The class holds the defaults, and the parser sets what was given."""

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
    generate = False
    functions: Sequence[str] = ()  # these two say what to generate
    style: Style | None = None

    def __init__(self) -> None:
        self.options = Options()


def parse_arguments(words: Sequence[str]) -> Arguments:
    """Parses the words after the program's name. Raises CannotCheck for a flag that is unknown or has a bad value."""
    arguments = Arguments()
    rest = iter(words)
    files: list[str] = []
    for word in rest:
        if word == "--":
            files += rest
        elif word[:1] != "-" or word == "-":
            files.append(word)
        else:
            for name, value in _split_flags(word):
                _apply(arguments, name, value, rest)
                if arguments.request:
                    return arguments
    if len(files) > 1:
        hint = f"got {', '.join(files)}; the input comes on standard input, or from --input-file"
        raise _usage_error("Too many positional arguments specified!", hint)
    if arguments.options.reject_empty_vars and not arguments.options.python_dialect:
        raise _bad_flag("reject-empty-vars", "needs --dialect=python")
    if (arguments.functions or arguments.style) and not arguments.generate:
        raise _bad_flag("function" if arguments.functions else "style", "needs --generate")
    arguments.check_file = files[0] if files else ""
    return arguments


def _split_flags(word: str) -> list[tuple[str, str | None]]:
    """Returns the name and value of each flag in a word.

    One-letter flags can share a word, and -D takes all the rest of it: `-vDX=1` is `-v` and `-DX=1`.
    """
    body = word[2:] if word.startswith("--") else word[1:]
    name, equals, text = body.partition("=")
    value = text if equals else None
    if name in _KNOWN and name != "D":
        return [(name, value)]
    rest = body.lstrip("vh")
    letters = body.removesuffix(rest)
    flags: list[tuple[str, str | None]] = [(letter, None) for letter in letters]
    if rest.startswith("D"):
        return [*flags, ("D", rest[1:] or None)]
    if letters and letters == name:
        flags[-1] = (letters[-1], value)
        return flags
    from difflib import get_close_matches

    near = get_close_matches(name, sorted(_KNOWN), n=1)
    hint = f"Did you mean '--{near[0]}{equals}{text}'?" if near else ""
    raise _usage_error(f"Unknown command line argument '{word}'.", hint, suffix="  Try: 'filecheck --help'")


def _apply(arguments: Arguments, name: str, value: str | None, rest: Iterator[str]) -> None:
    """Applies one flag. If it needs a value and has none, it takes the next word from `rest`; -D never does."""
    if name in _VALUED:
        if value is None and name != "D":
            value = next(rest, None)
        if value is None:
            raise _bad_flag(name, "requires a value!")
        _set_value(arguments, name, value)
    elif name in _REQUESTS:
        if value is not None:
            raise _bad_flag(name, f"does not allow a value! '{value}' specified.")
        arguments.request = "version" if name == "version" else "help"
    else:
        on = _boolean(name, value)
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
        arguments.dump_when = _stronger_choice(name, arguments.dump_when, value, DUMP_WHEN)
    elif name == "dump-input-filter":
        arguments.dump_filter = _stronger_choice(name, arguments.dump_filter, value, DUMP_FILTERS)
    elif name == "dump-input-context":
        arguments.dump_context = max(arguments.dump_context or 0, _unsigned(name, value))
    elif name == "dialect":
        _check_choice(name, value, ("llvm", "python"))
        arguments.options.python_dialect = value == "python"
    elif name == "function":
        arguments.functions = [*arguments.functions, value]
    elif name == "style":
        from filecheck.functions import STYLES

        _check_choice(name, value, STYLES)
        arguments.style = STYLES[STYLES.index(value)]


def _check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise _bad_flag(name, f"Cannot find option named '{value}'!", "choose from " + ", ".join(choices))


def _stronger_choice(name: str, old: str, new: str, choices: tuple[str, ...]) -> str:
    """Returns whichever value comes later in `choices`. `old` is empty if the flag was not given before."""
    _check_choice(name, new, choices)
    return max(old, new, key=choices.index) if old else new


def _boolean(name: str, value: str | None) -> bool:
    if value in (None, "", "1", "true", "True", "TRUE"):
        return True
    if value in ("0", "false", "False", "FALSE"):
        return False
    raise _bad_flag(name, f"'{value}' is invalid value for boolean argument! Try 0 or 1")


def _unsigned(name: str, value: str) -> int:
    """Reads an unsigned 32-bit number, which may have a prefix such as `0x`."""
    from filecheck.syntax.formats import HEX_DIGITS, integer, split_radix

    radix, prefix_length = split_radix(encode(value))
    digits = encode(value)[prefix_length:]
    allowed = HEX_DIGITS if radix == 16 else HEX_DIGITS[:radix]
    is_number = digits and not digits.strip(allowed)
    if not is_number or integer(digits, radix) >= 2**32:
        raise _bad_flag(name, f"'{value}' value invalid for uint argument!")
    return integer(digits, radix)


def _bad_flag(name: str, problem: str, hint: str = "") -> CannotCheck:
    dashes = "-" if len(name) == 1 else "--"
    return _usage_error(f"for the {dashes}{name} option: {problem}", hint)


def _usage_error(cause: str, hint: str, suffix: str = "") -> CannotCheck:
    return CannotCheck(Fault(f"filecheck: {cause}{suffix}", hint=hint, cause=cause))


def split_words(text: str) -> list[str]:
    """Splits FILECHECK_OPTS or a response file. Unlike in a shell, a backslash always escapes, and `''` is no word."""
    words = [""]
    quote = ""
    chars = iter(text)
    for char in chars:
        if char == "\\":
            words[-1] += next(chars, char)
        elif char == quote:
            quote = ""
        elif not quote and char in "'\"":
            quote = char
        elif quote or char not in " \t\r\n":
            words[-1] += char
        else:
            words.append("")
    return [word for word in words if word]
