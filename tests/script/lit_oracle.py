"""Prints what lit's own library makes of each test in a JSON list: a verdict before running, or the commands."""

import json
import re
import sys
from types import SimpleNamespace

from lit import Test, TestRunner
from lit.TestingConfig import SubstituteCaptures


def read(root, name, features, limits, substitutions, recursion_limit):
    config = SimpleNamespace(
        available_features=set(features),
        limit_to_features=set(limits),
        substitutions=[(old, SubstituteCaptures(new) if captures else new) for old, new, _, captures in substitutions],
    )
    test = Test.Test(Test.TestSuite("suite", root, root, config), name.split("/"), config)
    script = TestRunner.parseIntegratedTestScript(test)
    xfail = test.isExpectedToFail()
    if isinstance(script, Test.Result):
        return script.code.name
    defaults = TestRunner.getDefaultSubstitutions(test, *TestRunner.getTempPaths(test))
    lines = TestRunner.applySubstitutions(script, defaults, features, recursion_limit)
    labelled = [re.fullmatch(r"(?s)%dbg\(RUN: at line (\d+)\)\s*(.*)", line).groups() for line in lines]
    return [xfail, test.allowed_retries, [[text, int(number)] for number, text in labelled]]


def outcome(case):
    try:
        return read(**case)
    except (ValueError, IndexError, re.error):
        return "UNRESOLVED"


if __name__ == "__main__":
    json.dump([outcome(case) for case in json.load(sys.stdin)], sys.stdout)
