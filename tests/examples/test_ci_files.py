"""Runs the commands of the example workflows and of the pre-commit hooks, as their hosts would."""

import re
import shlex
from itertools import product

import pytest
import yaml

from tests.support import REPO, run, tool, write
from tests.tiered_suite import TODAY, tiered_suite, timebox


def jobs(name):
    return yaml.safe_load((REPO / "examples/github" / name).read_text())["jobs"]


def run_job(job, root, matrix=None, **env):
    """Each `run` step but the installation, by name."""
    done = {}
    for step in job["steps"]:
        if "run" in step and step["name"] != "Install":
            assert "${{" not in step["run"], "a value belongs in `env`, where it cannot become a command"
            values = {f"${{{{ matrix.{key} }}}}": str(value) for key, value in (matrix or {}).items()}
            own = {name: values.get(value, "") for name, value in step.get("env", {}).items()}
            done[step["name"]] = run(["bash", "-e", "-c", step["run"]], root, {**TODAY, **env, **own})
    return done


@pytest.fixture
def suite(tmp_path):
    return tiered_suite(tmp_path / "checkout", {"smoke/size.test": "RUN: true\n", "smoke-limbo/.gitkeep": ""})


def test_the_matrix_reports_once_and_fails_if_a_shard_is_lost(suite):
    workflow, summary = jobs("tests.yml"), suite / "summary.md"
    axes = workflow["shard"]["strategy"]["matrix"]
    for values in product(*axes.values()):
        done = run_job(workflow["shard"], suite, dict(zip(axes, values, strict=True)))["Run"]
        assert (done.returncode, re.findall("(?m)^::", done.stdout)) == (0, []), done.stderr
    done = run_job(workflow["verdict"], suite, GITHUB_STEP_SUMMARY=str(summary))["Merge"]
    assert (done.returncode, re.findall(r"(?m)^::(\w+)", done.stdout)) == (0, ["warning", "warning"])
    assert "## pylit: 8 passed, 2 failed without blocking" in summary.read_text()
    assert (suite / "report.html").exists()

    (suite / "results/next-2.json").unlink()
    assert run_job(workflow["verdict"], suite)["Merge"].returncode == 1


@pytest.mark.parametrize("broken_until", ["2027-06-01", "2027-07-01"], ids=["both overdue", "the promoted one overdue"])
def test_the_weekly_job_proposes_what_passes_and_fails_on_what_is_overdue(suite, tmp_path, broken_until):
    write(suite, {"smoke-dev/broken.test.timebox": timebox(broken_until)})
    git = tool("git", "git")
    write(tmp_path, {"bin/gh": f'#!/bin/sh\n[ "$2" != create ] || cat > {tmp_path}/pull-request\n'})
    commit = ("-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "-m", "Start")
    remote = (("init", "--bare", "../remote"), ("remote", "add", "origin", "../remote"))
    for words in (("init",), ("add", "."), commit, *remote):
        assert run([git, *words], suite).returncode == 0
    path = run(["sh", "-c", "echo $PATH"], suite).stdout.strip()
    env = {"PATH": f"{tmp_path}/bin:{path}", "RUNNER_TEMP": str(tmp_path), "PYLIT_TODAY": "2027-07-01"}
    env["GITHUB_SHA"] = run([git, "rev-parse", "HEAD"], suite).stdout.strip()
    done = run_job(jobs("timeboxes.yml")["promote"], suite, **env)
    assert "smoke-dev/mended.test: overdue" in done["Check"].stdout
    assert {name: step.returncode for name, step in done.items()} == {
        "Promote": 0,
        "Open a pull request": 0,
        "Check": 1,
    }
    assert re.fullmatch(r"::stop-commands::(\w{32})\n.*broken.test.*\n::\1::\n", done["Promote"].stdout, re.S)
    proposed = run([git, "ls-tree", "-r", "--name-only", "promote-due-tests"], tmp_path / "remote").stdout.split()
    assert {"smoke/mended.test", "smoke-dev/broken.test"} <= set(proposed)
    assert "mended.test" in (tmp_path / "pull-request").read_text()


def test_the_hooks_pass_a_clean_suite_and_stop_a_dead_check(tmp_path):
    root = write(tmp_path, {"README.md": "Notes\n", "a.test": "RUN-EACH: n = 1, 2\nRUN: echo %{n}\n"})
    hooks = yaml.safe_load((REPO / ".pre-commit-hooks.yaml").read_text())
    plain, portable = ([*shlex.split(hook["entry"]), *hook["args"]] for hook in hooks)
    assert [run(argv, root).returncode for argv in (plain, portable)] == [0, 1]
    write(root, {"b.test": "RUN: echo a | FileCheck %s\nCHECK: a\nCHECK-NXET: b\n"})
    assert "b.test:3:" in run(plain, root).stdout
