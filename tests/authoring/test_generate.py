"""`pylit update --generate`, and a plain `update` of a generated file, as commands."""

from tests.support import pylit, tool, verdicts, write

LANES = """
    [lane.old]
    substitutions = { "%out" = "old.ll", "%prefix" = "OLD" }
    [lane.new]
    substitutions = { "%out" = "new.ll", "%prefix" = "NEW" }
"""
SHORT = "define i32 @f() {\n  ret i32 288\n}\n"
LONG = "define i32 @f() {\n  fence seq_cst\n  ret i32 288\n}\n"


def test_one_c_file_with_ir_and_assembly_on_two_compilers(tmp_path):
    compilers = {name: tool(name, name) + " --target=x86_64-linux-gnu" for name in ("clang-19", "clang-22")}
    lanes = "".join(f'[lane.{name}]\nsubstitutions."%clang" = "{command}"\n' for name, command in compilers.items())
    source = """\
        // RUN: %clang -O1 -S -emit-llvm %s -o - | FileCheck %s --check-prefix=IR
        // RUN: %clang -O1 -S %s -o - | FileCheck %s --check-prefix=ASM
        int scale(int *p) { return p[1] * 1234; }
        int line(void) { return __LINE__; }
        """
    write(tmp_path, {"pylit.toml": lanes, "a.c": source})
    done = pylit(tmp_path, "update", "a.c", "--generate", "--all-lanes", "--write")
    assert done.returncode == 0, done.stdout
    text = (tmp_path / "a.c").read_text()
    assert "getelementptr inbounds {{(nuw )?}}i8" in text
    assert f"ret i32 {text[: text.index('int line(')].count(chr(10)) + 1}{{{{$}}}}" in text
    assert pylit(tmp_path, "a.c", "--all-lanes").returncode == 0

    (tmp_path / "a.c").write_text(text.replace("* 1234", "* 12345"))
    assert list(verdicts(pylit(tmp_path, "a.c", "--all-lanes").stdout).values()) == ["FAIL", "FAIL"]
    assert pylit(tmp_path, "update", "a.c", "--all-lanes", "--write").returncode == 0
    assert (tmp_path / "a.c").read_text() == text.replace("1234", "12345")


def test_lanes_of_two_shapes_are_refused_until_each_has_a_prefix(tmp_path):
    test = "; RUN: cat %S/Inputs/%out | FileCheck %s\n"
    write(tmp_path, {"pylit.toml": LANES, "Inputs/old.ll": SHORT, "Inputs/new.ll": LONG, "a.test": test})
    done = pylit(tmp_path, "update", "a.test", "--generate", "--all-lanes", "--write")
    assert done.returncode == 1
    assert "the function 'f' differs in shape between old and new" in done.stdout
    assert "--check-prefixes=CHECK,%prefix" in done.stdout
    assert "demote" in done.stdout
    assert (tmp_path / "a.test").read_text() == test

    write(tmp_path, {"a.test": test.replace("%s", "%s --check-prefixes=CHECK,%prefix")})
    before = (tmp_path / "a.test").read_text()
    done = pylit(tmp_path, "update", "a.test", "--generate", "--all-lanes")
    assert done.returncode == 0
    assert "+; OLD-LABEL: define i32 @f()" in done.stdout
    assert "+; NEW-NEXT:  {{^}}  fence seq_cst{{$}}" in done.stdout
    assert (tmp_path / "a.test").read_text() == before


def test_what_is_generated_and_what_is_refused(tmp_path):
    refused = {
        "fails.test": ("RUN: sh -c 'echo a; exit 3' | FileCheck %s", "exit code 3"),
        "hidden.test": ("RUN: sh -c 'echo a; exit 3' > %t || true\nRUN: FileCheck %s < %t", "exit code 3"),
        "silent.test": ("RUN: true | FileCheck %s", "printed nothing"),
        "varies.test": ("RUN: sh -c 'echo pid $$' | FileCheck %s", "changes from run to run ('pid "),
        "xfail.test": ("XFAIL: *\nRUN: echo a | FileCheck %s", "expected to fail"),
        "not.test": ("RUN: echo a | not FileCheck %s", "expects FileCheck to fail"),
    }
    files = {name: text + "\n" for name, (text, _) in refused.items()}
    others = {
        "error.test": "RUN: not sh -c 'echo error: %s; exit 1' | FileCheck %s\n",
        "parts.test": "RUN: split-file %s %t\nRUN: cat %t/in | FileCheck %t/checks\n#--- checks\n#--- in\nsize 3\n",
        "shared.test": "RUN: echo b | FileCheck %S/Inputs/checks\n",
        "Inputs/checks": "",
    }
    write(tmp_path, {"pylit.toml": "", **files, **others})
    done = pylit(tmp_path, "update", ".", "--generate", "--write")
    assert done.returncode == 1
    for name, (_, reason) in refused.items():
        assert any(name in line and reason in line for line in done.stdout.splitlines()), (name, done.stdout)
        assert (tmp_path / name).read_text() == files[name]
    assert "error: {{/.*}}/error.test{{$}}" in (tmp_path / "error.test").read_text()
    assert "{{^}}size 3{{$}}\nCHECK-NOT:   {{.}}\n#--- in" in (tmp_path / "parts.test").read_text()
    assert "{{^}}b{{$}}" in (tmp_path / "Inputs/checks").read_text()
    assert "Wrote the checks of 3 files." in done.stdout


def test_a_part_of_a_split_file_gets_the_comment_mark_of_its_own_language(tmp_path):
    test = f"// RUN: split-file %s %t\n// RUN: grep -v ';' %t/b.ll | FileCheck %t/b.ll\n//--- b.ll\n{SHORT}"
    write(tmp_path, {"pylit.toml": "", "a.c": test})
    assert pylit(tmp_path, "update", "a.c", "--generate", "--write").returncode == 0
    assert "define i32 @f() {\n; CHECK-LABEL: " in (tmp_path / "a.c").read_text()


def test_a_plain_update_adds_a_new_function_and_mends_the_hand_written_part(tmp_path):
    test = "; RUN: cat %S/Inputs/a.ll | FileCheck %s\n; RUN: cat %S/Inputs/size | FileCheck %s --check-prefix=SIZE\n"
    write(
        tmp_path, {"pylit.toml": "", "Inputs/a.ll": SHORT, "Inputs/size": "size 1", "a.test": test + "; SIZE: size 1\n"}
    )
    assert pylit(tmp_path, "update", "a.test", "--generate", "--prefix", "CHECK", "--write").returncode == 0
    assert "up to date" in pylit(tmp_path, "update", "a.test").stdout
    write(tmp_path, {"Inputs/a.ll": SHORT + LONG.replace("@f", "@g"), "Inputs/size": "size 2"})
    assert pylit(tmp_path, "update", "a.test", "--write").returncode == 0
    text = (tmp_path / "a.test").read_text()
    assert "@g" in text
    assert "; SIZE: size 2\n" in text


def test_a_tool_that_fails_in_a_suite_without_pipefail(tmp_path):
    config = """
        import lit.formats
        config.test_format = lit.formats.ShTest()
        config.suffixes = [".test"]
        config.pipefail = False
        """
    write(tmp_path, {"lit.cfg": config, "a.test": "RUN: sh -c 'echo a; exit 3' | FileCheck %s\n"})
    assert "failed (exit code 3)" in pylit(tmp_path, "update", "a.test", "--generate").stdout


def test_flags_that_make_no_sense(tmp_path):
    write(tmp_path, {"pylit.toml": "", "a.test": "RUN: true\n"})
    assert "Add --generate" in pylit(tmp_path, "update", "a.test", "--function", "f").stderr
    assert "no test that ran gave FileCheck" in pylit(tmp_path, "update", "a.test", "--generate").stderr
