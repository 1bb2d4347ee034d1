"""`env`: the settings in front of a command, and the list that it prints when there is no command."""

import os

from pylit.builtins.call import Call


def apply_settings(env: dict[str, str], words: list[str]) -> list[str]:
    """Carries out the leading `NAME=value`, `-u NAME` and `-i`, and returns the words that follow them."""
    unset = False
    for index, word in enumerate(words):
        if word == "-i":
            env.clear()
        elif word == "-u":
            unset = True
        elif unset:
            env.pop(word, None)
            unset = False
        elif "=" in word:
            name, _, env[name] = word.partition("=")
        else:
            return words[index:]
    return []


def run(call: Call) -> int:
    call.write(os.fsencode("".join(f"{name}={value}\n" for name, value in sorted(call.env.items()))))
    return 0
