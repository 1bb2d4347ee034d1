"""Finds features that no lane defines, and that are one typo from one that some lane does."""

from collections.abc import Collection, Iterator

from filecheck.lint import Finding
from filecheck.lint.labels import difference, one_typo_apart
from pylit.model.errors import did_you_mean
from pylit.script.conditions import branch_features
from pylit.script.directives import Script, condition_features


def feature_findings(script: Script, defined: Collection[str]) -> Iterator[Finding]:
    """`defined` are the features of every lane and of every case."""
    named = [
        (each.line, name) for some in script.conditions.values() for each in some for name in condition_features(each)
    ]
    named += [(step.line, name) for step in script.steps for name in branch_features(step.text)]
    # All the values of these are known, so any other is a mistake.
    closed = [f"{name}=" for name in script.axes] + ["lane="] * any(name.startswith("lane=") for name in defined)
    for line, name in named:
        if name in defined or name == "true" or "{{" in name:
            continue
        if close := sorted(known for known in defined if _is_slip(name, known)):
            yield Finding(line, "feature", f"no lane defines the feature '{name}'; did you mean '{close[0]}'?")
        elif start := next(filter(name.startswith, closed), None):
            values = sorted(known for known in defined if known.startswith(start))
            advice = did_you_mean(name, values) or f"There are only {', '.join(values)}."
            yield Finding(line, "feature", f"the feature '{name}' never holds. {advice}")


def _is_slip(written: str, known: str) -> bool:
    """Whether it is a typo, and not a sibling such as `msan` beside `asan`, `gfx908` beside `gfx90a`, or `avx2`."""
    if written.lower().replace("_", "-") == known.lower().replace("_", "-"):
        return True
    if not one_typo_apart(written, known) or len(known) < 3:
        return False
    first, second = difference(written, known)
    if len(first) == 2:
        return True
    if (first + second).isalpha() and (len(first + second) == 1 or len(known) > 4):
        return not (first and second and _variant_letter(written, known))
    return not (first + second).isalnum()


def _variant_letter(written: str, known: str) -> bool:
    """Whether the letter that differs follows a digit, as the last of `gfx90a` and `gfx90c` does."""
    at = next(at for at, pair in enumerate(zip(written, known, strict=True)) if pair[0] != pair[1])
    return written[at - 1 : at].isdigit()
