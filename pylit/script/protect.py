"""Keeps a substituted path one word, bare or in quotes, whatever characters its directories have.

Each character that a shell would act on is swapped for one of the last private-use plane until the line is parsed.
"""

_BASE = 0x10FF00
_SPECIAL = " \t\n\r\f\v!\"#$%&'()*;<>?[\\]^`{|}"
_HIDE = {ord(character): _BASE + ord(character) for character in _SPECIAL}
_SHOW = {hidden: plain for plain, hidden in _HIDE.items()}
_NOTHING_SPECIAL = frozenset(_SPECIAL).isdisjoint


def protect(path: str) -> str:
    return path if _NOTHING_SPECIAL(path) else path.translate(_HIDE)


def restore(text: str) -> str:
    """The text with what `protect` hid put back."""
    return text if text.isascii() else text.translate(_SHOW)
