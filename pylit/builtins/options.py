"""Reads a builtin's options the GNU way: anywhere among the operands, and run together."""


class OptionError(Exception):
    pass


def read_options(
    name: str, args: list[str], letters: str, words: tuple[str, ...] = ()
) -> tuple[dict[str, str], list[str]]:
    """The options with the last value of each, and the operands. `letters` and `words` are as for `getopt`."""
    if not any(arg.startswith("-") for arg in args):
        return {}, args
    from getopt import GetoptError, gnu_getopt

    try:
        options, operands = gnu_getopt(args, letters, list(words))
    except GetoptError as error:
        known = " ".join([f"-{letter}" for letter in letters if letter != ":"] + [f"--{word}" for word in words])
        raise OptionError(
            f"{name}: {error}. The builtin, like lit's, takes only {known}; give a path to run the system's {name}."
        ) from None
    return dict(options), operands
