"""Takes `env`, `NAME=value`, `not` and `!` off the front of a command, in any order and to any depth."""

from pylit.builtins.env import apply_settings
from pylit.builtins.state import CommandError
from pylit.shell.stage import BANG, NOT, Stage

_PREFIXES = frozenset(("env", "not", "!"))


def take_prefixes(stage: Stage) -> None:
    """Leaves `stage.words` starting at the command. An `env` with no command is left as the command."""
    words = stage.words
    if words[0] not in _PREFIXES and "=" not in words[0]:
        return
    shared = stage.env
    nots: list[str] = []
    while words[0] in _PREFIXES or _is_assignment(words[0]):
        first, words = words[0], words[1:]
        if first in ("not", "!"):
            nots.append(first)
            if first == "not" and words[:1] == ["--crash"]:
                nots.append(words.pop(0))
            if not words:
                raise CommandError(f"'{first}' needs a command after it")
            continue
        if stage.env is shared:
            stage.env = dict(shared)
        if first == "env":
            stage.under_env = True
            words = apply_settings(stage.env, words)
            if not words:
                stage.builtin = "env"
                break
        elif words:
            apply_settings(stage.env, [first])
        else:
            raise CommandError(
                f"{first} has no command after it; to set it for the rest of the test, write export {first}"
            )
    stage.prefix, stage.words = stage.words[: len(stage.words) - len(words)], words
    _set_negations(stage, nots)


def _is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isascii() and name.isidentifier()


def _set_negations(stage: Stage, nots: list[str]) -> None:
    """lit's rules: one `not` fails on a signal; several, or any with `!`, only flip; `--crash` is LLVM's program."""
    if "--crash" not in nots:
        stage.negations = (NOT,) if nots == ["not"] else (BANG,) * len(nots)
    elif "!" in nots:
        raise CommandError("'!' cannot be combined with 'not --crash'; write 'not' in its place")
    elif stage.builtin:
        raise CommandError("'not --crash' needs a program to run")
    else:
        stage.crash_words = nots
