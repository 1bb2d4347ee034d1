"""Writes pylit.toml and the three tiers, with an example that passes. It never changes a file that exists.

pylit init && pylit smoke/
"""

import argparse
import os
import shlex

from pylit.model.errors import PylitError
from pylit.model.project import Project
from pylit.suite.project import CONFIG_FILE, DEFAULT_TIERS, Projects
from pylit.system.files import read_bytes, shown
from pylit.system.terminal import one_line

_TEMPLATES = os.path.join(os.path.dirname(__file__), "templates")
_EXAMPLE = "hello.test"
_KEEPER = ".gitkeep"  # git keeps no empty directory, and a tier is empty whenever its last test has moved on


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", nargs="?", default=os.curdir, metavar="DIR", help="where; by default here")
    parser.add_argument("--dry-run", action="store_true", help="say what would be written, and write nothing")


def main(args: argparse.Namespace) -> int:
    root = os.path.abspath(args.directory)
    _require_directory(root)
    project = Projects().governing(root)
    if not (project.file and project.root == root):
        project = Project.bare(root)
    tiers = [project.tier_dir(tier) for tier in project.tiers or DEFAULT_TIERS]
    for folder in tiers:
        _require_directory(folder)
    files = {project.file or os.path.join(root, CONFIG_FILE): _template(CONFIG_FILE + ".in")}
    files.update((os.path.join(folder, _KEEPER), b"") for folder in tiers)
    if not os.path.isdir(tiers[0]) or set(os.listdir(tiers[0])) <= {_KEEPER}:
        files[os.path.join(tiers[0], _EXAMPLE)] = _template(_EXAMPLE + ".in")
    for path, data in files.items():
        print(f"{_create(path, data, args.dry_run)} {one_line(shown(path))}")
    if not args.dry_run:
        print(f"\nRun the tests with: pylit {one_line(shlex.quote(os.path.join(shown(tiers[0]), '')))}")
    return 0


def _require_directory(path: str) -> None:
    if os.path.lexists(path) and not os.path.isdir(path):
        raise PylitError(
            "is not a directory, so nothing was written", shown(path), hint="Move it, or name another DIR."
        )


def _template(name: str) -> bytes:
    return read_bytes(os.path.join(_TEMPLATES, name))


def _create(path: str, data: bytes, dry_run: bool) -> str:
    """Returns what became of the file."""
    if os.path.lexists(path):
        return "kept "
    if dry_run:
        return "would write"
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "xb") as file:
        file.write(data)
    return "wrote"
