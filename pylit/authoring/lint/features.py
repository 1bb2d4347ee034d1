"""Finds mistyped features in `REQUIRES:`, `UNSUPPORTED:`, `XFAIL:` and `%if`.

A feature that no lane defines is usually no mistake, since another machine may have it. So one is reported only in
three cases. With the feature `linux` and the lanes `old` and `next`:

    REQUIRES: linxu           it is one typo away from a feature that is defined
    XFAIL: lane=newest        no machine can have it, since pylit.toml lists every lane
    REQUIRES: new-frontend    no configuration and no other test spells it, so the test runs nowhere

The second case also covers `gpu=c` in a test with `RUN-EACH: gpu = a, b`, since that line lists every value.
"""

import re
from collections.abc import Iterator
from itertools import combinations

from filecheck.lint import Finding
from filecheck.lint.leading_words import difference, one_typo_apart
from pylit.authoring.lint.spellings import Spellings
from pylit.model.errors import did_you_mean
from pylit.script.conditions import branch_features, evaluate
from pylit.script.directives import REQUIRES, Script, condition_features

_SHORTEST_NAME = 3  # names shorter than this are too much alike to tell a typo
_LONGEST_SIBLING = 4  # names up to this length, such as `asan` and `msan`, often differ by one letter on purpose
_MOST_COMBINED = 8  # features of one condition whose combinations are tried
_OF_ANOTHER_SYSTEM = re.compile(r"system-(?:windows|cygwin|aix|zos)")  # lit defines these where pylit does not run
# A feature that is meant never to hold, as in `REQUIRES: disabled` or `REQUIRES: PR1234`.
_SWITCHED_OFF = re.compile(r"(?i)disable|fixme|todo|broken|never|^false$|^(?:pr|gh|bug|issue|rdar)[-_]?[0-9]")


def feature_findings(script: Script, defined: set[str], spellings: Spellings) -> Iterator[Finding]:
    """`defined` are the features of every lane and of every case."""
    # Every feature that starts with one of these is in `defined`. The axes are the names that `RUN-EACH:` gives.
    closed_prefixes = [f"{name}=" for name in script.axes]
    if any(feature.startswith("lane=") for feature in defined):
        closed_prefixes.append("lane=")
    for line, name in _named_features(script):
        is_pattern = "{{" in name
        if name in defined or name == "true" or is_pattern:
            continue
        if meant := [feature for feature in defined if _is_typo(name, feature)]:
            yield Finding(line, "feature", f"no lane defines the feature '{name}'; did you mean '{min(meant)}'?")
        elif prefix := next(filter(name.startswith, closed_prefixes), None):
            values = sorted(feature for feature in defined if feature.startswith(prefix))
            advice = did_you_mean(name, values) or f"There are only {', '.join(values)}."
            yield Finding(line, "feature", f"the feature '{name}' never holds. {advice}")
        elif _is_required(name, script) and not _may_be_defined(name, script.file, spellings):
            message = f"no configuration defines the feature '{name}', so this test never runs; define it, or remove it"
            yield Finding(line, "feature", message)


def _is_required(name: str, script: Script) -> bool:
    """Whether a `REQUIRES:` can hold only with this feature, whichever others a machine has."""
    for condition in script.conditions.get(REQUIRES, ()):
        named = set(condition_features(condition))
        if name not in named or len(named) > _MOST_COMBINED:
            continue
        machines = [each for size in range(len(named) + 1) for each in combinations(named, size)]
        able = [features for features in machines if evaluate(condition.text, features)]
        if able and all(name in features for features in able):
            return True
    return False


def _may_be_defined(name: str, file: str, spellings: Spellings) -> bool:
    if _SWITCHED_OFF.search(name) or _OF_ANOTHER_SYSTEM.fullmatch(name):
        return True
    return spellings.in_configuration(name, file) or spellings.in_other_tests(name, file)


def _named_features(script: Script) -> Iterator[tuple[int, str]]:
    """Yields the line number and the name of each feature that the test's conditions use."""
    for conditions in script.conditions.values():
        for condition in conditions:
            for name in condition_features(condition):
                yield condition.line, name
    for step in script.steps:
        for name in branch_features(step.text):
            yield step.line, name


def _is_typo(written: str, known: str) -> bool:
    """Whether the written feature is a typo for the known one, and not a sibling of it."""
    if written.lower().replace("_", "-") == known.lower().replace("_", "-"):
        return True  # `System_Linux` for `system-linux`
    if len(known) < _SHORTEST_NAME or not one_typo_apart(written, known):
        return False
    typed, wanted = difference(written, known)  # the characters in which they differ
    if len(typed) == 2:
        return True  # two characters are swapped: `linxu` for `linux`
    changed = typed + wanted
    if not changed.isalnum():
        return True  # punctuation differs: `systemlinux` for `system-linux`
    if not changed.isalpha():
        return False  # a digit differs: `avx` beside `avx2`, or `gfx908` beside `gfx90a`
    if not typed or not wanted:
        return True  # a letter is added or dropped: `linx` for `linux`
    # One letter stands for another. `linix` is a typo, but not `msan` beside `asan`, nor `gfx90c` beside `gfx90a`.
    position = next(index for index, letter in enumerate(written) if letter != known[index])
    follows_a_digit = position > 0 and written[position - 1].isdigit()
    return len(known) > _LONGEST_SIBLING and not follows_a_digit
