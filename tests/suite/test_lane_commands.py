"""A lane's `version` and its probes are expanded as its RUN lines are."""

import json
import platform

import pytest

from tests.support import pylit, verdicts, write


@pytest.mark.parametrize(
    ("substitutions", "version", "toolchain"),
    [
        ('"cc-tool" = "echo real"', "cc-tool || echo other", "real"),
        ('"cc" = "wrapper real", "wrapper" = "echo"', "cc", "real"),
        ('"echo" = "/bin/echo"', "echo once", "once"),
        ('"%cc" = "%S/cc"', "%cc", "beside"),
        ("", "echo %if lane=a %{ yes %} %else %{ no %}", "yes"),
        ('"%cc" = "%if x %{ echo probed %} %else %{ echo old %}"', "%cc", "probed"),
        ('"%cc" = "%p/cc"', "%cc", "beside"),
        ("", "v=a.b.c; echo ${v%%.*} 10:%S", "a 10:%S"),
        ("", "printf %s-%s a b", "a-b"),
        ("", "%python --version", f"Python {platform.python_version()}"),
    ],
)
def test_version(tmp_path, substitutions, version, toolchain):
    settings = f'[lane.a]\nprobes.x = "true"\nsubstitutions = {{ {substitutions} }}\nversion = "{version}"'
    root = write(tmp_path / "a (dir)", {"pylit.toml": settings, "cc": "#!/bin/sh\necho beside", "a.test": "RUN: true"})
    pylit(root, "a.test", "-o", "r.json")
    assert json.loads((root / "r.json").read_text())["run"]["toolchains"] == {"a": toolchain}


def test_probe(tmp_path):
    settings = 'substitutions = { "cc-tool" = "true" }\nprobes = { cc = "cc-tool" }'
    write(tmp_path, {"pylit.toml": settings, "a.test": "REQUIRES: cc\nRUN: true"})
    assert verdicts(pylit(tmp_path, "a.test").stdout) == {"a.test": "PASS"}


def test_a_command_that_cannot_be_expanded_names_its_lane_and_its_file(tmp_path):
    write(tmp_path, {"pylit.toml": '[lane.a]\nversion = "echo %if x"', "a.test": "RUN: true"})
    done = pylit(tmp_path, "a.test")
    assert done.returncode == 2 and "pylit.toml: lane 'a' has a bad command" in done.stderr
