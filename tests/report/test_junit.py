"""What a CI service needs of JUnit XML, beyond lit's form."""

import xml.etree.ElementTree as ET

from tests.support import pylit, write


def cases(root, *args):
    pylit(root, *args, "--xunit-xml-output", "report.xml")
    return list(ET.parse(root / "report.xml").iter("testcase"))


def test_a_failure_after_a_pass_has_a_name_of_its_own(tmp_path):
    write(tmp_path, {"pylit.toml": "", "a.t": "RUN: not test -e %S/.once\nRUN: touch %S/.once"})
    found = cases(tmp_path, "a.t", "--repeat=2", "-j1")
    assert [(case.get("name"), case.find("failure") is None) for case in found] == [("a.t", True), ("a.t #2", False)]


def test_no_two_cases_have_one_name(tmp_path):
    paths = ["v1.0/a.t", "v1_0/a.t", "v1_0/a.t #2", "a.t", "s/a.t", "b\x01.t", "b\\x01.t"]
    write(tmp_path, {"pylit.toml": 'name = "s"', **dict.fromkeys(paths, "RUN: true")})
    for name in ("one", "two"):
        pylit(tmp_path, *paths, "-o", name)
    found = cases(tmp_path, "merge", "one", "two")
    assert len({(case.get("classname"), case.get("name")) for case in found}) == len(found) == 2 * len(paths)


def test_a_failure_that_does_not_block_is_explained_in_its_skip(tmp_path):
    write(tmp_path, {"smoke/a.t": "RUN: true", "smoke-dev/b.t": "RUN: false"})
    (case,) = cases(tmp_path, "smoke-dev")
    assert "b.t:1: RUN: false" in case.find("skipped").text
    assert case.find("skipped").text == case.find("system-out").text
