"""A test's inputs, and its content hash."""

import os
import shutil
import time

import pytest

from pylit.inputs import files as input_files
from pylit.inputs.spelled import spelled_inputs
from pylit.session import Session
from tests.tiers.suites import Suite


def found(path):
    return Session().find([str(path)])[0]


def fingerprint(test):
    return test.format.content(test)


@pytest.mark.parametrize(
    ("text", "needed"),
    [
        ("RUN: cat %S/Inputs/x.h", "Inputs/x.h Inputs/y.h"),
        ("RUN: cc -I%p/Inputs/dir %s", "Inputs/dir/z.txt"),
        ("RUN: tool --file=%/S/data.txt,other", "data.txt"),
        ("RUN: tool < data.txt", "data.txt"),
        ("RUN: tool sub/bare sub", "sub/bare"),
        ("RUN: sh -c 'cat %{S:real}/data.txt | wc'", "data.txt"),
        ('RUN: cat "%S"/data.txt', "data.txt"),
        ("DEFINE: %{x} = %S/Inputs/%{name}.h\nRUN: true", "Inputs/x.h Inputs/y.h"),
        ("RUN: cat %inputs/y.h", "Inputs/y.h"),
        ('RUN: cc %s\n#include "x.h"', "Inputs/x.h Inputs/y.h"),
        ("RUN: cat %S/link", "data.txt link"),
        ("RUN: cc -I %S %S/../outside.txt %S/absent", ""),
        ("RUN: tool > data.txt; cat data.txt", ""),
        ("RUN: sh -c 'cat %S/Inputs/y.h >> %S/data.txt'", "Inputs/y.h"),
        ("RUN: tool '--in->data.txt' %S/data.txt", "data.txt"),
        ("RUN: nm -o %S/Inputs/y.h -o data.txt", "Inputs/y.h"),
        ("RUN: true\nsee data.txt and %S/Inputs/x.h", ""),
    ],
)
def test_the_files_that_a_test_names(tmp_path, text, needed):
    files = {"Inputs/x.h": '#include "y.h"', "Inputs/y.h": "", "Inputs/dir/z.txt": "", "data.txt": "", "a.c": text}
    files |= {"sub/bare": "", "sub/other": ""}
    Suite(tmp_path, {"outside.txt": "", **{f"smoke/{name}": text for name, text in files.items()}})
    root = tmp_path / "smoke"
    (root / "link").symlink_to("data.txt")
    paths = spelled_inputs(str(root / "a.c"), text.encode(), str(root))
    assert sorted(os.path.relpath(path, root) for path in paths) == needed.split()


def test_a_files_content_is_its_inputs_and_not_its_place_box_or_build(tmp_path):
    files = {"smoke/a.c": "// RUN: cat %S/Inputs/x\n", "smoke/Inputs/x": "1", "smoke/a.c.expected": "1"}
    suite = Suite(tmp_path, files)
    first = fingerprint(found(tmp_path / "smoke/a.c"))
    shutil.copytree(tmp_path / "smoke", tmp_path / "smoke-dev", dirs_exist_ok=True)
    suite.write(
        {f"smoke-dev/{name}": "RUN: true" * (name == "a.cpp") for name in ("a.c.timebox", "a.o", "a.cpp", "Inputs/y")}
    )
    seen = [fingerprint(found(tmp_path / "smoke-dev/a.c"))]
    assert seen == [first]
    for name in ("a.c", "Inputs/x", "a.c.expected"):
        suite.write({f"smoke-dev/{name}": "// RUN: cat %S/Inputs/x\n\n" if name == "a.c" else "2"})
        seen.append(fingerprint(found(tmp_path / "smoke-dev/a.c")))
    assert len(set(seen)) == 4


def test_a_kept_digest_is_dropped_when_the_file_changes_under_its_old_size_and_time(tmp_path, monkeypatch):
    monkeypatch.setattr(input_files, "_COARSEST_CLOCK", 0.02)
    Suite(tmp_path, {"smoke/a.test": "RUN: cat %S/x\n", "smoke/x": "1"})
    test, path = found(tmp_path / "smoke/a.test"), tmp_path / "smoke/x"
    time.sleep(0.05)
    first, old = fingerprint(test), path.stat()
    path.write_text("2")
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert fingerprint(test) != first


def test_a_directorys_content_is_what_git_tracks(tmp_path):
    files = {"smoke/t/Makefile": "TESTNAME = t\nIN = ../Inputs/x\n", "smoke/t/t.c": "1", "smoke/Inputs/x": "1"}
    suite = Suite(tmp_path, files, git=True)
    test = found(tmp_path / "smoke/t")
    seen = [fingerprint(test)]
    assert seen == [test.format.content(test, input_files.files_under)]
    suite.write({"smoke/t/t.o": "built"})
    assert seen == [fingerprint(test)]
    for change in (
        lambda: suite.write({"smoke/t/t.c": "2"}),
        lambda: suite.write({"smoke/Inputs/x": "2"}),
        lambda: (tmp_path / "smoke/t/t.c").chmod(0o755),
        lambda: (tmp_path / "smoke/t/t.c").unlink(),
    ):
        change()
        seen.append(fingerprint(test))
    assert len(set(seen)) == 5
