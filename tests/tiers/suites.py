"""Small tiered suites, and the commands that a maintainer types in them."""

import json
import os

from tests.support import pylit, run, tool, write

START, DUE, LATE = "2026-12-25", "2027-03-19", "2027-06-01"
PASSING = "RUN: true\n"

# Each lane is a file that holds its toolchain's name. The lane cannot run without it, and fails if it says "old".
LANES = """
[lane.field]
version = "cat lanes/field"
substitutions = { "%lane" = "field" }
[lane.next]
version = "cat lanes/next"
substitutions = { "%lane" = "next" }
"""
ON_LANES = "RUN: echo %lane >> %S/../ran.log\nRUN: not grep old %S/../lanes/%lane\n"


def box(origin="smoke", since=START, until=DUE):
    return f'version = 1\nfrom = "{origin}"\nsince = {since}\nuntil = {until}\nreason = "why"\n'


class Suite:
    def __init__(self, root, files, git=False):
        self.root = write(root, files)
        for tier in ("smoke", "smoke-limbo", "smoke-dev"):
            (self.root / tier).mkdir(parents=True, exist_ok=True)
        if git:
            self.git("init", "-q")
            self.git("config", "user.name", "Runtime Team")
            self.git("config", "user.email", "team@example.org")
            self.commit("Start")

    def __call__(self, *args, code=0, today=DUE, **env):
        """Runs pylit, and gives all that it printed."""
        done = pylit(self.root, *args, env={"PYLIT_TODAY": today, **env})
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    def json(self, *args, today=DUE):
        return json.loads(pylit(self.root, *args, "--json", env={"PYLIT_TODAY": today}).stdout)

    def boxes(self, today=DUE):
        return {test["id"]: test["timebox"] for test in self.json("status", today=today)["tests"]}

    def git(self, *args, **env):
        done = run([tool("git", "git"), *args], self.root, env={"GIT_CONFIG_GLOBAL": os.devnull, **env})
        assert done.returncode == 0, done.stderr
        return done.stdout

    def commit(self, message, day=START):
        self.git("add", "-A")
        self.git("commit", "-qm", message, GIT_AUTHOR_DATE=f"{day}T12:00:00", GIT_COMMITTER_DATE=f"{day}T12:00:00")

    def write(self, files):
        write(self.root, files)

    def has(self, path):
        return (self.root / path).exists()

    def tiers(self):
        return tree(self.root)

    def ran(self):
        """The lanes on which `ON_LANES` has run since this was last asked."""
        log = self.root / "ran.log"
        lanes = sorted(log.read_text().split()) if log.exists() else []
        log.unlink(missing_ok=True)
        return lanes


def tree(root):
    """Every file in the tiers, with its bytes."""
    paths = (path for path in root.glob("smoke*/**/*") if path.is_file())
    return {str(path.relative_to(root)): path.read_bytes() for path in paths}


def laned(root, field="new 1", **files):
    """A suite with two lanes, and one test that is due."""
    return Suite(
        root,
        {
            "pylit.toml": LANES,
            "lanes/next": "new 2",
            **({"lanes/field": field} if field else {}),
            "smoke-dev/a.test": ON_LANES,
            "smoke-dev/a.test.timebox": box(),
            **files,
        },
    )
