"""Combines a loaded lit `config` with a lane, into the `Settings` that the rest of pylit reads.

The loader calls this once for each configuration that has tests. Where the lane and the configuration set the same
variable or substitution, the lane wins.
"""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from pylit.compat.api.config import TestingConfig, as_substitution, is_text, with_analyzer_flags
from pylit.model.project import Lane
from pylit.model.test import Settings


def settings_of(config: TestingConfig, lane: Lane) -> Settings:
    """Returns the settings, without their format. Raises `ValueError` if an attribute has the wrong type.

    A bad variable or substitution is only left out here. It is reported when a test that has it is run.
    """
    environment = {name: os.fsdecode(value) for name, value in config.environment.items() if is_text(value)}
    converted = [as_substitution(pair) for pair in not_overridden(config.substitutions, lane)]
    substitutions = with_analyzer_flags([substitution for substitution in converted if substitution])
    return Settings(
        env=with_lane_variables(environment, lane),
        features=_set_of_strings(config, "available_features") | lane.features,
        substitutions=(*lane.substitutions, *substitutions),
        recursion_limit=config.recursiveExpansionLimit,
        pipefail=bool(config.pipefail),
        limit_to_features=_set_of_strings(config, "limit_to_features"),
        retries=_optional_number(config, "test_retry_attempts", (int,)),
        timeout=_optional_number(config, "maxIndividualTestTime", (int, float)) or 0.0,
    )


def not_overridden(pairs: Iterable[Any], lane: Lane) -> list[Any]:
    """Returns a configuration's substitutions, without those that the lane has its own value for."""
    lane_patterns = {substitution.pattern for substitution in lane.substitutions}
    kept = []
    for pair in pairs:
        has_pattern = isinstance(pair, tuple | list) and len(pair) > 0
        if not (has_pattern and pair[0] in lane_patterns):
            kept.append(pair)
    return kept


def with_lane_variables(environment: Mapping[str, str], lane: Lane) -> dict[str, str]:
    """Returns the environment with the lane's variables set, and with the lane's directories first on PATH.

    A list of paths that the configuration has only added to is kept. If the lane sets `LD_LIBRARY_PATH=/rocm/lib`, then
    `/build/lib:/rocm/lib` stays as it is, but `/build/lib` is replaced.
    """
    merged = dict(environment)
    separator = os.pathsep
    for name, value in lane.env.items():
        has_lane_value = name in merged and f"{separator}{value}{separator}" in f"{separator}{merged[name]}{separator}"
        if not has_lane_value:
            merged[name] = value
    if lane.path:
        folders = merged.get("PATH", os.defpath).split(separator)
        other_folders = [folder for folder in folders if folder not in lane.path]
        merged["PATH"] = separator.join([*lane.path, *other_folders])
    return merged


def _set_of_strings(config: TestingConfig, attribute: str) -> frozenset[str]:
    words = getattr(config, attribute)
    if not isinstance(words, Iterable) or isinstance(words, str):
        raise ValueError(f"config.{attribute} must be a set of strings, not {words!r}")
    return frozenset(word for word in words if isinstance(word, str))


def _optional_number(config: TestingConfig, attribute: str, types: tuple[type, ...]) -> Any:
    value: Any = getattr(config, attribute, None)
    if value is not None and not (type(value) in types and value >= 0):
        raise ValueError(f"config.{attribute} must be a number from 0 up, not {value!r}")
    return value
