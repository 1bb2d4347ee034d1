"""Reads a loaded `config` into pylit's `Settings`, with a lane laid over it. What is wrong raises ValueError."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

from pylit.compat.api.config import SubstituteCaptures, TestingConfig
from pylit.model.project import Lane, Substitution
from pylit.model.test import Settings


def settings_of(config: TestingConfig, lane: Lane) -> Settings:
    """All but the format. A bad variable or substitution is left out here, and reported if a test gets to use it."""
    return Settings(
        env=lay_over({name: os.fsdecode(value) for name, value in config.environment.items() if _is_text(value)}, lane),
        features=_words("available_features", config.available_features) | lane.features,
        substitutions=(
            *lane.substitutions,
            *filter(None, map(_substitution, not_overridden(config.substitutions, lane))),
        ),
        recursion_limit=config.recursiveExpansionLimit,
        pipefail=bool(config.pipefail),
        limit_to_features=_words("limit_to_features", config.limit_to_features),
        retries=_number(config, "test_retry_attempts", int),
        timeout=_number(config, "maxIndividualTestTime", int, float) or 0.0,
    )


def substitutions_of(pairs: Iterable[Any]) -> tuple[Substitution, ...]:
    return tuple(_substitution(pair) or _refuse(pair) for pair in pairs)


def not_overridden(pairs: Iterable[Any], lane: Lane) -> list[Any]:
    """A configuration's substitutions, without those that the lane has its own value for."""
    overridden = {each.pattern for each in lane.substitutions}
    return [pair for pair in pairs if not (isinstance(pair, tuple | list) and pair and pair[0] in overridden)]


def environment_of(config: TestingConfig) -> dict[str, str]:
    for name, value in config.environment.items():
        if not _is_text(value):
            raise ValueError(f"config.environment[{name!r}] must be a string, not {value!r}")
    return {name: os.fsdecode(value) for name, value in config.environment.items()}


def lay_over(environment: Mapping[str, str], lane: Lane) -> dict[str, str]:
    """The lane's variables win, but for a list of paths that has only been added to."""
    merged = dict(environment)
    for name, value in lane.env.items():
        if f"{os.pathsep}{value}{os.pathsep}" not in f"{os.pathsep}{merged.get(name)}{os.pathsep}":
            merged[name] = value
    if lane.path:
        rest = [folder for folder in merged.get("PATH", os.defpath).split(os.pathsep) if folder not in lane.path]
        merged["PATH"] = os.pathsep.join([*lane.path, *rest])
    return merged


def _substitution(pair: Any) -> Substitution | None:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        return None
    pattern, replacement = getattr(pair[0], "pattern", pair[0]), pair[1]
    if not isinstance(pattern, str) or not isinstance(replacement, str | SubstituteCaptures | os.PathLike):
        return None
    return Substitution(pattern, str(replacement), captures=isinstance(replacement, SubstituteCaptures))


def _refuse(pair: object) -> NoReturn:
    raise ValueError(f"the configuration's substitution {pair!r} is not a pair of strings")


def _is_text(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def _words(name: str, words: object) -> frozenset[str]:
    if not isinstance(words, Iterable) or isinstance(words, str):
        raise ValueError(f"config.{name} must be a set of strings, not {words!r}")
    return frozenset(word for word in words if isinstance(word, str))


def _number(config: TestingConfig, name: str, *kinds: type) -> Any:
    value: Any = getattr(config, name, None)
    if value is not None and not (type(value) in kinds and value >= 0):
        raise ValueError(f"config.{name} must be a number from 0 up, not {value!r}")
    return value
