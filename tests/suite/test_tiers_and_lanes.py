"""How tiers and lanes shape a run."""

import json
import re
import xml.etree.ElementTree as ET

import pytest

from tests.support import pylit, verdicts, write

LANES = """
    [lane.old]
    substitutions = { "%cc" = "echo 257" }
    params = { release = "19" }
    version = "echo compiler 19"
    [lane.new]
    default = true
    substitutions = { "%cc" = "echo 288" }
    params = { release = "22" }
"""
LIT_CFG = """
    import lit.formats
    config.name, config.suffixes, config.test_format = "s", [".t"], lit.formats.ShTest()
    config.substitutions.append(("%release", lit_config.params["release"]))
"""
SIZE = "RUN: %cc | FileCheck %s\nCHECK: 288"


@pytest.fixture
def tiers(tmp_path):
    return write(tmp_path, {"smoke/z.t": "RUN: true", "smoke-dev/a.t": "RUN: false", "smoke-dev/b.t": "RUN: false"})


def test_a_failure_in_a_tier_that_does_not_block_is_shown_and_counted_apart(tiers):
    reports = ("--xunit-xml-output", "r.xml", "--resultdb-output", "db.json")
    done = pylit(tiers, "smoke-dev", "smoke", "-j1", "--max-failures", "1", *reports)
    assert done.returncode == 0
    assert list(verdicts(done.stdout).items()) == [
        ("smoke/z.t", "PASS"),
        ("smoke-dev/a.t", "FAIL"),
        ("smoke-dev/b.t", "FAIL"),
    ]
    assert "smoke-dev/a.t:1: RUN: false" in done.stdout
    assert "Failed (not blocking): 2" in done.stdout
    assert not re.search(r"Failed *:", done.stdout)
    report = ET.parse(tiers / "r.xml")
    assert report.find("testsuite").get("failures") == "0"
    assert report.find(".//failure") is None
    assert "RUN: false" in report.find(".//system-out").text
    assert all(entry["expected"] for entry in json.loads((tiers / "db.json").read_text())["tests"])


def test_strict_makes_every_tier_block(tiers):
    assert pylit(tiers, "smoke-dev", "--strict").returncode == 1


def test_a_tier_blocks_only_on_its_own_lanes(tmp_path):
    write(tmp_path, {"pylit.toml": LANES + '    [[tier]]\n    name = "t"\n    lanes = ["new"]', "t/a.t": SIZE})
    done = pylit(tmp_path, "t", "--all-lanes")
    assert (done.returncode, verdicts(done.stdout)) == (0, {"t/a.t @new": "PASS", "t/a.t @old": "FAIL"})


def test_lanes_end_with_a_table_of_where_they_differ(tmp_path):
    write(tmp_path, {"pylit.toml": LANES, "size.t": SIZE, "same.t": "RUN: true"})
    assert verdicts(pylit(tmp_path, ".").stdout) == {"same.t": "PASS", "size.t": "PASS"}
    done = pylit(tmp_path, ".", "--all-lanes")
    assert done.returncode == 1
    assert "Rerun: pylit size.t --lane old" in done.stdout
    table = done.stdout.partition("Where the lanes differ")[2]
    assert re.search(r"new +old\n.*size\.t +PASS +FAIL\n", table)
    assert "same.t" not in table


@pytest.mark.parametrize("config", [{}, {"lit.cfg": LIT_CFG}])
def test_each_lane_has_its_own_temporary_file_and_features(tmp_path, config):
    test = "RUN: echo %t %if lane=old %{old%} %else %{new%} >> %S/log"
    write(tmp_path, {**config, "pylit.toml": LANES, "a.t": test})
    assert pylit(tmp_path, ".", "--lane", "old", "--lane", "new", "-j1").returncode == 0
    seen = dict(line.split() for line in (tmp_path / "log").read_text().splitlines())
    assert sorted(seen.values()) == ["new", "old"]


def test_each_lane_loads_the_lit_configuration_itself(tmp_path):
    site = "config.test_source_root, config.test_exec_root = {0!r}, {1!r}\nlit_config.load_config(config, {2!r})"
    source, build = str(tmp_path / "src"), str(tmp_path / "build")
    files = {
        "src/lit.cfg": LIT_CFG.replace('params["release"]', 'params.get("release", "")'),
        "src/pylit.toml": LANES,
        "src/a.t": "RUN: echo %release | FileCheck %s\nCHECK: 22",
        "build/lit.site.cfg": site.format(source, build, f"{source}/lit.cfg"),
    }
    done = pylit(write(tmp_path, files), "build", "--all-lanes")
    assert verdicts(done.stdout) == {"a.t @new": "PASS", "a.t @old": "FAIL"}
    assert "Rerun: pylit build/a.t --lane old" in done.stdout


def test_a_lane_that_cannot_run_is_an_error(tmp_path):
    write(tmp_path, {"pylit.toml": '[lane.gpu]\nversion = "echo no GPU here; false"\n[lane.cpu]', "a.t": "RUN: true"})
    for flags in (["--all-lanes"], ["--lane", "gpu", "--ignore-fail"], []):
        done = pylit(tmp_path, ".", *flags)
        assert (done.returncode, done.stdout) == (2, "")
        assert "lane 'gpu' cannot run here" in done.stderr
        assert "no GPU here" in done.stderr
    assert pylit(tmp_path, ".", "--lane", "cpu").returncode == 0
    assert "Did you mean 'cpu'?" in pylit(tmp_path, ".", "--lane", "cpuu").stderr


def test_two_suites_may_share_a_lane_name_only_if_they_share_its_toolchain(tmp_path):
    for suite, release in {"a": 19, "b": 22, "c": 19}.items():
        config = f'[lane.field]\nversion = "echo compiler {release}"'
        write(tmp_path / suite, {"pylit.toml": config, f"{suite}.t": "RUN: true"})
    done = pylit(tmp_path, "a", "b")
    assert (done.returncode, verdicts(done.stdout)) == (2, {})
    assert "two suites each have a lane 'field', with different toolchains" in done.stderr
    done = pylit(tmp_path, "a", "c")
    assert (done.returncode, verdicts(done.stdout)) == (0, {"a.t": "PASS", "c.t": "PASS"})
