"""Reads `*.scenarios` files, each of which is many small tests in one lit suite.

    Text before the first heading is a comment.

    >>> lit.local.cfg                  a file that all the scenarios share, in the suite's root
    config.pipefail = False

    === PASS some-name                 a scenario: its verdict and name, then the text of `some-name/t.test`
    RUN: true
    >>> Inputs/data                    a file of its own, beside t.test; one that starts with `#!` is executable
    hello

    === PASS other-name (lit: FAIL)    a departure from lit, which the manual must list

Blank lines at the end of a file's text are dropped. A `>>> lit.cfg.py` at the top replaces the default one.
"""

import re
from pathlib import Path
from typing import NamedTuple

from tests.support import write

CONFIG = """
import sys
import lit.formats

config.name = "scenarios"
config.suffixes = [".test"]
config.excludes = ["Inputs"]
config.test_format = lit.formats.ShTest()
config.substitutions.append(("%python", f'"{sys.executable}" -S'))
"""
_SCENARIO = re.compile(r"=== ([A-Z]+) ([\w.-]+)(?: \(lit: ([A-Z]+)\))?")


class Scenario(NamedTuple):
    source: Path
    name: str
    verdict: str
    lit_verdict: str

    @property
    def path(self):
        return f"{self.name}/t.test"


def read(source):
    """The scenarios of a file, and the files of its suite by their paths."""
    scenarios, texts, lines, folder = [], {}, [], ""
    for number, line in enumerate(source.read_text(encoding="utf-8").split("\n"), 1):
        if line.startswith("=== "):
            heading = _SCENARIO.fullmatch(line)
            assert heading, f"{source}:{number}: expected `=== VERDICT name`"
            verdict, name, lit_verdict = heading.groups()
            scenarios.append(Scenario(source, name, verdict, lit_verdict or verdict))
            folder, line = f"{name}/", ">>> t.test"
        if line.startswith(">>> "):
            assert folder + line[4:] not in texts, f"{source}:{number}: that name is taken"
            lines = texts[folder + line[4:]] = []
        else:
            lines.append(line)
    files = {path: ("\n".join(lines).rstrip("\n") + "\n").encode() for path, lines in texts.items()}
    return scenarios, {"lit.cfg.py": CONFIG, **files}


def build(source, root):
    return write(root, read(source)[1])
