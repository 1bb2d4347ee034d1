"""Keeps a substituted path one word, bare or in quotes, whatever characters its directories have.

If `%s` is `/my tests/a.c`, plain substitution would make two words of it. So `protect` swaps each character that a
shell would act on for one from Unicode's last private-use plane. The internal shell calls `restore` once the line is
parsed. For a real shell, `quote_protected` writes each such character with the quoting that it needs.
"""

from functools import lru_cache

_BASE = 0x10FF00
_SPECIAL = " \t\n\r\f\v!\"#$%&'()*;<>?[\\]^`{|}"
_HIDE = {ord(character): _BASE + ord(character) for character in _SPECIAL}
_SHOW = {hidden: plain for plain, hidden in _HIDE.items()}
_has_nothing_special = frozenset(_SPECIAL).isdisjoint


@lru_cache(maxsize=64)  # a test names the same few paths on each of its lines
def protect(path: str) -> str:
    return path if _has_nothing_special(path) else path.translate(_HIDE)


def restore(text: str) -> str:
    """Returns the text with the characters that `protect` hid put back."""
    return text if text.isascii() else text.translate(_SHOW)


def single_quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def quote_protected(text: str) -> str:
    """Returns the text for bash or sh, in which each protected character stands for itself.

    With a protected space in the path,  cat /my tests/a "/my tests/b"  becomes  cat /my\\ tests/a "/my tests/b".
    """
    if restore(text) == text:
        return text
    open_constructs = [""]  # each is one of  '  "  $'  `  and  ) , which stands for an open parenthesis
    pieces = []
    index = 0
    while index < len(text):
        character = text[index]
        if restore(character) != character:
            pieces.append(_literal(restore(character), open_constructs[-1]))
            index += 1
        else:
            size = _follow_quoting(text, index, open_constructs)
            pieces.append(restore(text[index : index + size]))
            index += size
    return "".join(pieces)


def _follow_quoting(text: str, index: int, open_constructs: list[str]) -> int:
    """Notes any construct that opens or closes at that place. Returns how many characters belong together there."""
    character, inside = text[index], open_constructs[-1]
    if character == "\\" and inside != "'":
        return 2
    if inside.endswith(character):
        open_constructs.pop()
    elif inside in ("'", "$'"):
        pass
    elif text.startswith("$(", index):
        open_constructs.append(")")
        return 2
    elif text.startswith("$'", index) and inside != '"':
        open_constructs.append("$'")
        return 2
    elif character == "`" or (character in "'\"" and inside != '"'):
        open_constructs.append(character)
    elif character == "(" and inside != '"':
        open_constructs.append(")")
    return 1


def _literal(character: str, inside: str) -> str:
    """Returns how to write a character so that it is itself inside that construct."""
    if inside == "'":
        return "'\\''" if character == "'" else character
    if inside == "$'":
        return "\\" + character if character in "'\\" else character
    if inside == '"':
        return "\\" + character if character in '"$\\`' else character
    return single_quoted(character) if character == "\n" else "\\" + character
