"""The day of a compiler bump, with real compilers: `examples/bump` goes from clang 19 to clang 22."""

import json
import re
import shlex
import shutil

from tests.support import REPO, pylit, run, tool

COMMIT = ("git", "-c", "user.name=dev", "-c", "user.email=dev@example.org", "commit", "-qam")


def test_four_causes_three_of_them_new_and_then_smoke_is_green(tmp_path):
    for program in ("clang-19", "clang-22", "git"):
        tool(program, program)
    root = shutil.copytree(REPO / "examples/bump", tmp_path / "bump", ignore=shutil.ignore_patterns(".pylit"))
    for words in (("git", "init", "-q"), ("git", "add", "."), (*COMMIT, "Start")):
        run(words, root, check=True)
    assert pylit(root, "smoke", "-q", "-o", "../before.json").returncode == 1

    config = root / "pylit.toml"
    config.write_text(config.read_text().replace("clang-19", "clang-22"))
    run([*COMMIT, "Move to clang 22"], root, check=True)
    log = pylit(root, "smoke").stdout
    assert "\n8 failures with 4 causes:\n" in log
    assert re.search(r"the toolchain: .*clang version 19.* -> .*clang version 22", log)
    assert re.search(r'1 commit, \w+\.\.\w+: "Move to clang 22"', log)

    for flags in ([], ["--baseline", "../before.json"]):
        causes = json.loads(pylit(root, "triage", "--json", *flags).stdout)["causes"]
        assert [(cause["kind"], [test["status"] for test in cause["tests"]]) for cause in causes] == [
            ("check", ["new"] * 3),
            ("tool", ["new"] * 2),
            ("tool", ["new"] * 2),
            ("crash", ["known"]),
        ]
    assert [cause["summary"] for cause in causes[:3]] == [
        "`nuw` is new",
        "-Wincompatible-pointer-types is an error",
        "error: invalid target ID '...'",
    ]

    # The commands that the run advises do the rest.
    [update] = re.findall(r"pylit (update --cause .*)", log)
    assert pylit(root, *shlex.split(update), "--write").returncode == 0
    _, *others, last = re.findall(r"pylit demote (--cause \w+) (--reason .*)", log)
    demote = " ".join(["demote", *(cause for cause, _ in others), *last])
    assert pylit(root, *shlex.split(demote)).returncode == 0
    done = pylit(root, "smoke")
    assert (done.returncode, "Passed: 3 (100.00%)" in done.stdout) == (0, True)
    assert len(list(root.glob("smoke-dev/*.timebox"))) == 5
