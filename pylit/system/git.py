"""Runs `git`, mostly so that moving a test between tiers also updates the index, and can find what refers to it.

Every path that goes in or comes out is absolute. A function that only asks gives an empty answer outside a repository,
or if git is not installed. The two that write, `store` and `stage`, raise `PylitError` instead.
"""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pylit.model.errors import PylitError

# git sets these when it runs a hook. If pylit runs in one, they would mislead a git that it starts elsewhere.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")

# The modes of entries in the index.
_MODE_FILE = "100644"
_MODE_EXECUTABLE = "100755"
_MODE_SYMLINK = "120000"
_MODE_REMOVED = "0"


class IndexEntry(NamedTuple):
    """A file in the index."""

    mode: str
    blob: str  # the id of its content
    conflicted: bool = False


class Commit(NamedTuple):
    """A commit, with the files that it added and removed. A rename counts as both."""

    id: str
    day: str  # ISO 8601
    author: str
    subject: str
    added: dict[str, str | None]  # each new path, with its old path if git sees a rename
    removed: set[str]


def work_tree(folder: str) -> str | None:
    """Returns the top of the work tree that holds the folder, with links resolved. It does not run git."""
    folder = os.path.realpath(folder)
    while not os.path.exists(os.path.join(folder, ".git")):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return folder


def index(folder: str) -> dict[str, IndexEntry]:
    """Returns the tracked files under the folder, by path."""
    entries = {}
    for row in _split_on_nul(_query(folder, "ls-files", "--stage", "-z")):
        fields, _, name = row.partition("\t")
        mode, blob, merge_stage = fields.split()
        entries[os.path.join(folder, name)] = IndexEntry(mode, blob, conflicted=merge_stage != "0")
    return entries


def store(path: str) -> IndexEntry:
    """Writes a file's content to the repository's objects, and returns the entry that `stage` needs for it."""
    folder, name = os.path.split(path)
    if os.path.islink(path):
        blob = _run(folder, "hash-object", "-w", "--stdin", stdin=os.readlink(path))
        return IndexEntry(_MODE_SYMLINK, blob.strip())
    mode = _MODE_EXECUTABLE if os.stat(path).st_mode & stat.S_IXUSR else _MODE_FILE
    blob = _run(folder, "hash-object", "-w", "--", name)
    return IndexEntry(mode, blob.strip())


def stage(folder: str, changes: Iterable[tuple[str, IndexEntry | None]]) -> None:
    """Sets each path's entry in the index, or removes it for None. It makes all the changes or none."""
    # Each row gives the final state of its path, so staging the same changes twice does no harm.
    top = work_tree(folder) or folder
    real_folder = os.path.realpath(folder)
    id_length = len(_run(folder, "hash-object", "--stdin").strip())  # a repository uses SHA-1 or SHA-256
    removal = IndexEntry(_MODE_REMOVED, "0" * id_length)
    rows = []
    for path, entry in changes:
        mode, blob, _ = entry or removal
        # Links are resolved down to the folder, as they are in `top`, but not below it: a test may itself be a link.
        real_path = os.path.join(real_folder, os.path.relpath(path, folder))
        rows.append(f"{mode} {blob}\t{os.path.relpath(real_path, top)}\0")
    _run(top, "update-index", "-z", "--index-info", stdin="".join(rows))
    _query(top, "update-index", "-q", "--refresh")  # the new entries have no times and sizes yet


def user_name(folder: str) -> str | None:
    """Returns git's `user.name`, which may be set even outside a repository."""
    return _run_or_empty(folder, "config", "user.name").strip() or None


def is_shallow(folder: str) -> bool:
    return _query(folder, "rev-parse", "--is-shallow-repository").strip() == "true"


def mentions(folder: str, texts: Sequence[str]) -> list[str]:
    """Returns the text files that contain any of the texts. It searches the whole work tree, except ignored files."""
    options = ("-lIzF", "--untracked", "--no-color", "--no-full-name")
    output = _query(folder, "grep", *options, "-f", "-", "--", ":/", stdin="\n".join(texts))
    return [os.path.normpath(os.path.join(folder, name)) for name in _split_on_nul(output)]


def log(folder: str, paths: Sequence[str]) -> Iterator[Commit]:
    """Yields the commits that added, removed or renamed files at those paths under the folder, newest first."""
    options = ("-z", "-M", "--name-status", "--diff-filter=ADR", "--relative", "--root", "--no-show-signature")
    # Each commit starts with two NULs, after the one that ends the commit before it. The space before the subject keeps
    # an empty one from making three NULs in a row.
    layout = ("--date=short", "--format=%x00%x00%h%x00%ad%x00%aN%x00 %s", "--encoding=UTF-8")
    pathspecs = [f":(literal){os.path.relpath(path, folder)}" for path in paths]
    output = _query(folder, "-c", "log.follow=false", "log", *options, *layout, "--", *pathspecs)
    for block in f"\0{output}".split("\0\0\0")[1:]:
        yield _parse_commit(folder, block)


def _parse_commit(folder: str, block: str) -> Commit:
    """Parses one commit of `log`. After its four fields come its changes: `A new`, `D old` or `R100 old new`."""
    commit_id, day, author, subject, *changes = block.split("\0")
    commit = Commit(commit_id, day, author, subject.strip(), added={}, removed=set())
    words = filter(None, changes)
    for status in words:
        letter = status.strip()[:1]
        old_path = None
        if letter in ("D", "R"):
            old_path = os.path.join(folder, next(words))
            commit.removed.add(old_path)
        if letter in ("A", "R"):
            new_path = os.path.join(folder, next(words))
            commit.added[new_path] = old_path
    return commit


def _split_on_nul(output: str) -> list[str]:
    """Splits the output of `-z`, in which every item ends with a NUL."""
    return output.split("\0")[:-1]


def _query(folder: str, *args: str, stdin: str = "") -> str:
    """Returns what git prints, or "" if it fails. Outside a repository, git is not even started."""
    if work_tree(folder) is None:
        return ""
    return _run_or_empty(folder, *args, stdin=stdin)


def _run_or_empty(folder: str, *args: str, stdin: str = "") -> str:
    try:
        return _run(folder, *args, stdin=stdin)
    except PylitError:
        return ""


def _run(folder: str, *args: str, stdin: str = "") -> str:
    """Returns what git prints. Raises `PylitError` if it fails."""
    import subprocess

    env = {key: value for key, value in os.environ.items() if key not in _HOOK_VARIABLES}
    try:
        # In a session of its own, git outlives a kill of pylit's group, and so leaves no `index.lock` behind.
        done = subprocess.run(
            ["git", *args], cwd=folder, env=env, input=os.fsencode(stdin), capture_output=True, start_new_session=True
        )
    except OSError as error:
        raise PylitError(f"git cannot be run: {error.strerror}", hint="Install git, or put it on PATH.") from None
    if done.returncode:
        first_line = os.fsdecode(done.stderr).strip().partition("\n")[0]
        raise PylitError(f"git {args[0]} failed: {first_line}", hint="Put that right, and run the command again.")
    return os.fsdecode(done.stdout)
