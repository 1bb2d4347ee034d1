"""Reads a test's text as the RUN-line format does, without running it."""

from pylit.model import test as model
from pylit.script.directives import parse
from pylit.script.protect import restore
from pylit.script.substitution import commands


def make_test(root="/src", name="dir/a.c", variant=(), **settings):
    settings["substitutions"] = tuple(model.Substitution(*each) for each in settings.get("substitutions", ()))
    settings["features"] = frozenset(settings.get("features", ()))
    suite = model.Suite("suite", str(root), str(root))
    return model.Test(suite, name, f"{root}/{name}", model.Settings(**settings), variant=variant)


def expanded(text, **options):
    """The commands of a test with that text."""
    test = make_test(**options)
    script = parse(text if isinstance(text, bytes) else text.encode(), test.file)
    return [restore(line.text) for line in commands(script, test)]
