"""`pylit init`."""

import re

from pylit.suite.project import Projects
from tests.support import pylit, run, tool, verdicts, write

IGNORED = b"pylit.local.toml\n"


def contents(root):
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_the_example_passes_and_the_tiers_survive_a_clone(tmp_path):
    git, root = tool("git", "git"), tmp_path / "a new project"
    assert pylit(tmp_path, "init", root.name).returncode == 0
    commit = ("-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "-m", "Start")
    for words in (("init",), ("add", "."), commit, ("clone", ".", "../clone")):
        assert run([git, *words], root).returncode == 0
    clone = tmp_path / "clone"
    assert all((clone / tier).is_dir() for tier in ("smoke", "smoke-limbo", "smoke-dev"))
    done = pylit(clone, "smoke/")
    assert (done.returncode, verdicts(done.stdout)) == (0, {"smoke/hello.test": "PASS"})

    config = clone / "pylit.toml"
    config.write_text(re.sub(r"(?m)^# (?=\[|\w+ =)", "", config.read_text()))
    project = Projects().governing(str(clone))
    assert [tier.blocking for tier in project.tiers] == [True, True, False]
    assert [lane.name for lane in project.lanes] == ["release", "next"]


def test_it_adds_only_what_is_missing(tmp_path):
    own = "[[tool.pylit.tier]]\nname = 'gate'\n[[tool.pylit.tier]]\nname = 'later'\n"
    before = contents(write(tmp_path, {"pyproject.toml": own, "gate/mine.test": "RUN: true\n"}))
    assert "would write later/.gitkeep" in pylit(tmp_path, "init", "--dry-run").stdout
    assert contents(tmp_path) == before
    assert "kept  pyproject.toml" in pylit(tmp_path, "init").stdout
    assert contents(tmp_path) == before | {"gate/.gitkeep": b"", "later/.gitkeep": b"", ".gitignore": IGNORED}


def test_it_has_git_ignore_the_local_file_once_and_keeps_the_other_lines(tmp_path):
    write(tmp_path, {".gitignore": b"caf\xe9\r\nbuild"})
    assert "would add a line to .gitignore" in pylit(tmp_path, "init", "--dry-run").stdout
    assert "added a line to .gitignore" in pylit(tmp_path, "init").stdout
    assert "kept  .gitignore" in pylit(tmp_path, "init").stdout
    assert (tmp_path / ".gitignore").read_bytes() == b"caf\xe9\r\nbuild\r\npylit.local.toml\r\n"


def test_it_never_overwrites(tmp_path):
    files = {"pylit.toml": b"# mine\n", "smoke/hello.test": b"mine", "smoke-dev/.gitkeep": b"mine"}
    assert pylit(write(tmp_path, files), "init").returncode == 0
    assert contents(tmp_path).items() >= files.items()


def test_a_file_in_a_tiers_place_stops_it_before_it_writes(tmp_path):
    done = pylit(write(tmp_path, {"smoke-dev": "a file"}), "init")
    assert (done.returncode, list(contents(tmp_path))) == (2, ["smoke-dev"])
    assert "smoke-dev: is not a directory" in done.stderr
