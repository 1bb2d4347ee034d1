"""An input that only the plan names, because a substitution stands for its place, goes with its test."""

import pytest

from tests.support import pylit, write

TIERS = '[[tier]]\nname = "smoke"\n[[tier]]\nname = "smoke-dev"\nblocking = false\n'
LIT = """
import lit.formats, os
config.name = "s"
config.suffixes = [".test"]
config.test_format = lit.formats.ShTest()
"""
CHECK = "\nCHECK: good\n"
CASES = {
    "the suite's": ('substitutions = { "%in" = "%S/data" }', "", "RUN: FileCheck %s < %in/x.txt"),
    "a whole command": ('substitutions = { "show" = "cat %S/data/x.txt" }', "", "RUN: show | FileCheck %s"),
    "another lane's": (
        'lane.a.substitutions = { "%show" = "echo good" }\nlane.b.substitutions = { "%show" = "cat %S/data/x.txt" }',
        "",
        "RUN: %show | FileCheck %s",
    ),
    "lit's, on another lane": (
        'lane.a = {}\nlane.b.params = { show = "cat %S/data/x.txt" }',
        "config.substitutions.append(('%show', lit_config.params.get('show', 'echo good')))",
        "RUN: %show | FileCheck %s",
    ),
    "in bash": ('shell = "bash"\nsubstitutions = { "%in" = "%S/data" }', "", "RUN: (cat %in/x.txt) | FileCheck %s"),
    "in a script": ('substitutions = { "%in" = "%S/data" }', "", "RUN: sh -c 'cat %in/x.txt' | FileCheck %s"),
    "in quotes of its own": ("", "", """RUN: echo 'pass{file="%S/data/x.txt"}' good | FileCheck %s"""),
    "a real path": ('substitutions = { "%in" = "%{S:real}/data" }', "", "RUN: FileCheck %s < %in/x.txt"),
    "a glob": ('substitutions = { "%in" = "%S/data" }', "", "RUN: cat %in/*.txt | FileCheck %s"),
    "a glob in bash": (
        'shell = "bash"\nsubstitutions = { "%in" = "%S/data" }',
        "",
        "RUN: cat %in/*.txt | FileCheck %s",
    ),
    "a case": ('substitutions = { "%in" = "%S/data" }', "", "RUN-EACH: f = x\nRUN: FileCheck %s < %in/%{f}.txt"),
    "a branch not taken": (
        'substitutions = { "%in" = "%S/data" }',
        "",
        "RUN: %if gpu %{ cat %in/x.txt %} %else %{ echo good %} | FileCheck %s",
    ),
}


@pytest.mark.parametrize(("settings", "lit_config", "text"), CASES.values(), ids=CASES)
def test_a_demoted_test_keeps_its_input(tmp_path, settings, lit_config, text):
    files = {"pylit.toml": f"{settings}\n{TIERS}", "smoke/t.test": text + CHECK, "smoke/data/x.txt": "good\n"}
    write(tmp_path, files | {"smoke/data/unrelated.log": ""} | ({"lit.cfg": LIT + lit_config} if lit_config else {}))
    assert pylit(tmp_path, "demote", "smoke/t.test", "--reason", "r").returncode == 0
    assert [path.name for path in (tmp_path / "smoke-dev/data").iterdir()] == ["x.txt"]
    assert pylit(tmp_path, "smoke-dev", "--strict", "--all-lanes").returncode == 0


def test_an_input_that_is_named_absolutely_stays_where_the_test_looks_for_it(tmp_path):
    config = LIT + "config.substitutions.append(('%in', os.path.dirname(__file__) + '/smoke/Inputs'))"
    text = "RUN: cat %in/t-1.txt %S/Inputs/t-2.txt | FileCheck %s" + CHECK
    inputs = {"smoke/Inputs/t-1.txt": "good\n", "smoke/Inputs/t-2.txt": ""}
    write(tmp_path, {"pylit.toml": TIERS, "lit.cfg": config, "smoke/t.test": text, **inputs})
    assert pylit(tmp_path, "demote", "smoke/t.test", "--reason", "r").returncode == 0
    assert [path.name for path in (tmp_path / "smoke/Inputs").iterdir()] == ["t-1.txt"]
    assert pylit(tmp_path, "smoke-dev", "--strict").returncode == 0


def test_what_an_earlier_run_left_at_its_temporary_path_is_no_input(tmp_path):
    write(tmp_path, {"pylit.toml": TIERS, "lit.cfg": LIT, "smoke/t.test": "RUN: touch %t.a\nRUN: cat %t.a"})
    assert pylit(tmp_path, "smoke").returncode == 0
    assert pylit(tmp_path, "demote", "smoke/t.test", "--reason", "r").returncode == 0
    assert sorted(path.name for path in (tmp_path / "smoke-dev").iterdir()) == ["t.test", "t.test.timebox"]


def test_a_make_variable_names_an_input(tmp_path):
    settings = 'substitutions = { "%in" = "%S/../data" }\nmake.variables = { IN = "%in/x.txt" }\n'
    makefile = "TESTNAME = t\nall clean:\ncheck:\n\tgrep good $(IN); echo $$? > TEST_STATUS\n"
    write(tmp_path, {"pylit.toml": settings + TIERS, "smoke/t/Makefile": makefile, "smoke/data/x.txt": "good\n"})
    assert pylit(tmp_path, "demote", "smoke/t", "--reason", "r").returncode == 0
    assert pylit(tmp_path, "smoke-dev", "--strict").returncode == 0


@pytest.mark.parametrize("tool", ["%abs/tools/t.sh", "%back/tools/t.sh"])
def test_a_round_trip_leaves_no_copy_of_a_file_that_is_read_where_it_is(tmp_path, tool):
    settings = f'substitutions = {{ "%abs" = "{tmp_path}/smoke", "%back" = "%S/../smoke" }}\n'
    write(tmp_path, {"pylit.toml": settings + TIERS, "smoke/t.test": f"RUN: sh {tool}", "smoke/tools/t.sh": "true\n"})
    assert pylit(tmp_path, "demote", "smoke/t.test", "--reason", "r").returncode == 0
    assert pylit(tmp_path, "promote", "smoke-dev/t.test", "--early").returncode == 0
    assert list((tmp_path / "smoke-dev").iterdir()) == []


def test_a_bare_word_names_an_input_but_not_a_directory_or_another_test(tmp_path):
    files = {"smoke/words": "good\n", "smoke/other": "RUN: true", "smoke/folder/x": ""}
    text = "RUN: echo other folder\nRUN: FileCheck %s < words" + CHECK
    write(tmp_path, {"pylit.toml": TIERS, "smoke/t.test": text, **files})
    assert pylit(tmp_path, "demote", "smoke/t.test", "--reason", "r").returncode == 0
    assert sorted(path.name for path in (tmp_path / "smoke-dev").iterdir()) == ["t.test", "t.test.timebox", "words"]
