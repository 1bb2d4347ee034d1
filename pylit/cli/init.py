"""Starts a suite: writes pylit.toml and the three tiers, with an example that passes. It overwrites nothing.

It also has git ignore pylit.local.toml, which is for the settings of one machine.

pylit init && pylit smoke/
"""

import argparse
import os
import shlex

from pylit.model.errors import PylitError
from pylit.model.project import LOCAL_FILE, Project
from pylit.suite.project import CONFIG_FILE, DEFAULT_TIERS, Projects
from pylit.system.files import read_bytes, shown, with_lines_added, write_atomically
from pylit.system.terminal import one_line

_TEMPLATES = os.path.join(os.path.dirname(__file__), "templates")
_EXAMPLE = "hello.test"
_PLACEHOLDER = ".gitkeep"  # git keeps no empty directory, and a tier is empty whenever its last test has moved on


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "directory", nargs="?", default=os.curdir, metavar="DIR", help="where to write (default: the current directory)"
    )
    add("--dry-run", action="store_true", help="show what would be written, and write nothing")


def main(args: argparse.Namespace) -> int:
    root = os.path.abspath(args.directory)
    _refuse_if_not_directory(root)
    project = _project_at(root)
    tier_dirs = [project.tier_dir(tier) for tier in project.tiers or DEFAULT_TIERS]
    for folder in tier_dirs:
        _refuse_if_not_directory(folder)
    top_tier = tier_dirs[0]

    config_file = project.file or os.path.join(root, CONFIG_FILE)
    files = {config_file: _template(CONFIG_FILE)}
    for folder in tier_dirs:
        files[os.path.join(folder, _PLACEHOLDER)] = b""
    if _is_empty(top_tier):
        files[os.path.join(top_tier, _EXAMPLE)] = _template(_EXAMPLE)

    for path, data in files.items():
        action = _create(path, data, args.dry_run)
        print(f"{action} {one_line(shown(path))}")
    gitignore = os.path.join(root, ".gitignore")
    print(f"{_ignore_local_file(gitignore, args.dry_run)} {one_line(shown(gitignore))}")
    if not args.dry_run:
        with_slash = os.path.join(shown(top_tier), "")
        print(f"\nRun the tests with: pylit {one_line(shlex.quote(with_slash))}")
    return 0


def _project_at(root: str) -> Project:
    """Returns the project that is configured in this very directory, or else a new one. A parent's does not count."""
    project = Projects().governing(root)
    if project.file and project.root == root:
        return project
    return Project.bare(root)


def _refuse_if_not_directory(path: str) -> None:
    if os.path.lexists(path) and not os.path.isdir(path):
        cause = "is not a directory, so nothing was written"
        raise PylitError(cause, shown(path), hint="Move it, or name another DIR.")


def _is_empty(tier_dir: str) -> bool:
    return not os.path.isdir(tier_dir) or all(name == _PLACEHOLDER for name in os.listdir(tier_dir))


def _template(name: str) -> bytes:
    return read_bytes(os.path.join(_TEMPLATES, f"{name}.in"))


def _create(path: str, data: bytes, dry_run: bool) -> str:
    """Writes the file unless it exists, and returns the words that tell the user what was done."""
    if os.path.lexists(path):
        return "kept "  # as wide as "wrote"
    if dry_run:
        return "would write"
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "xb") as file:
        file.write(data)
    return "wrote"


def _ignore_local_file(gitignore: str, dry_run: bool) -> str:
    """Is like `_create`, but adds its line to a file that exists without it."""
    name = LOCAL_FILE.encode()
    if not os.path.exists(gitignore):
        return _create(gitignore, name + b"\n", dry_run)
    old = read_bytes(gitignore)
    if any(line.strip().removeprefix(b"/") == name for line in old.splitlines()):
        return "kept "
    if dry_run:
        return "would add a line to"
    write_atomically(gitignore, with_lines_added(old, [name]))
    return "added a line to"
