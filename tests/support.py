"""What the tests share: finding outside tools, writing trees of files, and running pylit as a user does."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

REPO = Path(__file__).resolve().parent.parent
BIN = Path(sys.executable).parent


def missing(what, how):
    """Skips the test for want of an outside tool. CI has them all, so there it fails instead.

    `how` reads "install PACKAGE", and the run's last line names that package (see `skip_summary`).
    """
    message = f"needs {what}: {how}"
    if os.environ.get("PYLIT_TESTS_NEED_TOOLS"):
        pytest.fail(message)
    pytest.skip(message)


def skip_summary(reasons):
    """Returns one line that counts the skipped tests and says what to install, given each test's reason to skip."""
    wanted = [match[1] for reason in reasons if (match := re.search(r"needs .+?: install (.+)", reason))]
    line = "1 test was skipped." if len(reasons) == 1 else f"{len(reasons)} tests were skipped."
    if not wanted:
        return line
    packages = ", ".join(sorted(set(wanted)))
    return f"{line} To run {len(wanted)} more, install: {packages}"


def tool(name, package):
    """Returns the path of a program, beside this Python or on PATH. Without it, the test is skipped."""
    found = shutil.which(name, path=f"{BIN}{os.pathsep}{os.environ['PATH']}")
    return found or missing(name, f"install {package}")


def write(root, files):
    """Writes {relative path: text or bytes}. Text is dedented, and one that starts with `#!` is made executable."""
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else textwrap.dedent(content).removeprefix("\n").encode()
        path.write_bytes(data)
        if data.startswith(b"#!"):
            path.chmod(0o755)
    return Path(root)


def environment(**extra):
    """The caller's environment without the variables that steer lit, FileCheck or pylit."""
    steering = ("LIT_", "FILECHECK_", "PYLIT_", "GITHUB_", "NO_COLOR", "FORCE_COLOR", "PYTEST_")
    env = {key: value for key, value in os.environ.items() if not key.startswith(steering)}
    return {**env, "PATH": f"{BIN}{os.pathsep}{env['PATH']}", **extra}


def run(argv, cwd, env=None, timeout=120, **options):
    """Runs a program to its end, and returns the CompletedProcess with its output as text."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.run(
        [str(word) for word in argv],
        cwd=cwd,
        env=environment(**(env or {})),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=timeout,
        **options,
    )


def pylit(cwd, *args, **options):
    """Runs the `pylit` command. A traceback is always a fault."""
    done = run([BIN / "pylit", *args], cwd, **options)
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    return done


def verdicts(output):
    """{test name: code} from result lines such as `PASS: suite :: a.test (1 of 2)`."""
    found = {}
    for line in output.splitlines():
        code, _, rest = line.partition(": ")
        if code.replace("_", "").isupper() and " :: " in rest and " of " in rest and rest.endswith(")"):
            found[rest.partition(" :: ")[2].rpartition(" (")[0]] = code
    return found


def wait_until(condition, seconds=20):
    """Polls until the condition gives a true value, and returns it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value
