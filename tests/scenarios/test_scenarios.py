"""Every scenario gets the verdict that it states, under pylit and under lit 23. Each suite runs once under each."""

import os
from functools import cache
from pathlib import Path

import pytest

from tests.scenarios.harness import build, read
from tests.support import BIN, environment, run, verdicts

SCENARIOS = [scenario for source in sorted(Path(__file__).parent.glob("*.scenarios")) for scenario in read(source)[0]]
each_scenario = pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda it: f"{it.source.stem}/{it.name}")


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    @cache
    def run_suite(source, runner, path):
        root = build(source, tmp_path_factory.mktemp(source.stem))
        done = run([runner, "-a", "-j2", "."], root, env={"PATH": path})
        return done.stdout + done.stderr, verdicts(done.stdout)

    def check(scenario, expected, runner, path):
        output, found = run_suite(scenario.source, runner, path)
        report = output[max(0, output.find(f":: {scenario.path} (")) :][:3000]
        assert found.get(scenario.path) == expected, report

    return check


@each_scenario
def test_pylit(scenario, check):
    check(scenario, scenario.verdict, BIN / "pylit", environment()["PATH"])


@each_scenario
def test_lit(scenario, check, lit, llvm_bin):
    check(scenario, scenario.lit_verdict, lit, f"{llvm_bin}{os.pathsep}{environment()['PATH']}")
