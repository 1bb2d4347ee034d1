"""`RUN-EACH:`, which makes one test of each of its values."""

from collections.abc import Mapping
from itertools import product

from pylit.model.errors import PylitError
from pylit.model.test import Variant

MAX_CASES = 10_000
_EXAMPLE = "Write it as 'RUN-EACH: gpu = gfx90a, gfx1100'."

Axes = Mapping[str, tuple[str, ...]]  # each name's values, in the order of the file


def add_axis(axes: Axes, text: str) -> Axes:
    """The axes with that of one more `RUN-EACH:`. Raises a `PylitError` with no place."""
    name, equals, listed = (part.strip() for part in text.partition("="))
    values = tuple(value.strip() for value in listed.split(","))
    if not equals:
        raise PylitError("RUN-EACH: has no '='", hint=_EXAMPLE)
    if not (name.isascii() and name.replace("-", "_").isidentifier()) or name.startswith("-"):
        raise PylitError(f"RUN-EACH: needs a name of letters, digits, '_' and '-', not '{name}'", hint=_EXAMPLE)
    if name == "lane":
        raise PylitError("RUN-EACH: cannot give 'lane', as `lane=NAME` says which lane runs", hint="Use another name.")
    if name in axes:
        raise PylitError(f"RUN-EACH: gives '{name}' a second time", hint="List its values once; '\\' continues a line.")
    if not all(values):
        raise PylitError(f"RUN-EACH: has an empty value for '{name}'", hint=_EXAMPLE)
    count = len(values)
    for others in axes.values():
        count *= len(others)
    if count > MAX_CASES:
        raise PylitError(f"RUN-EACH: makes {count} cases, over the limit of {MAX_CASES}", hint="Split the test.")
    if len(set(values)) < len(values):
        twice = next(value for index, value in enumerate(values) if value in values[:index])
        raise PylitError(f"RUN-EACH: lists '{twice}' twice", hint="Remove one: each case needs a name of its own.")
    return {**axes, name: values}


def variants(axes: Axes) -> list[Variant]:
    """Every combination, the last name varying fastest; none if there are no axes."""
    return [tuple(zip(axes, values, strict=True)) for values in product(*axes.values())] if axes else []


def is_case(variant: Variant, axes: Axes) -> bool:
    """Whether the axes allow that variant. With no axes, only the empty one is allowed."""
    return len(variant) == len(axes) and all(value in axes.get(name, ()) for name, value in variant)
