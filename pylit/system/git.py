"""The `git` command. Every path here is absolute, and every question has an answer outside a repository too."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pylit.model.errors import PylitError

# A hook sets these for its own directory, and they would mislead a git that is started in another.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


class Entry(NamedTuple):
    """A file in the index."""

    mode: str
    blob: str
    conflicted: bool = False


class Commit(NamedTuple):
    id: str
    day: str  # ISO 8601
    author: str
    subject: str
    added: dict[str, str | None]  # each new path, with the path that git takes it to be renamed from
    removed: set[str]


def work_tree(folder: str) -> str | None:
    """The top of the work tree that holds a folder, with links resolved."""
    folder = os.path.realpath(folder)
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def index(folder: str) -> dict[str, Entry]:
    """The tracked files under a folder."""
    entries = {}
    for row in _ask(folder, "ls-files", "--stage", "-z").split("\0")[:-1]:
        fields, _, name = row.partition("\t")
        mode, blob, stage = fields.split()
        entries[os.path.join(folder, name)] = Entry(mode, blob, stage != "0")
    return entries


def store(path: str) -> Entry:
    """Puts a file's present content among the repository's objects, and gives the entry that would stage it."""
    folder, name = os.path.split(path)
    if os.path.islink(path):
        return Entry("120000", _run(folder, "hash-object", "-w", "--stdin", feed=os.readlink(path)).strip())
    mode = "100755" if os.stat(path).st_mode & 0o100 else "100644"
    return Entry(mode, _run(folder, "hash-object", "-w", "--", name).strip())


def stage(folder: str, changes: Iterable[tuple[str, Entry | None]]) -> None:
    """Sets entries of the index, or removes them, all at once or not at all. Doing it twice does no harm."""
    top, real = work_tree(folder) or folder, os.path.realpath(folder)
    width = len(_run(folder, "hash-object", "--stdin").strip())
    rows = []
    for path, entry in changes:
        mode, blob, _ = entry or Entry("0", "0" * width)
        rows.append(f"{mode} {blob}\t{os.path.relpath(os.path.join(real, os.path.relpath(path, folder)), top)}\0")
    _run(top, "update-index", "-z", "--index-info", feed="".join(rows))
    _ask(top, "update-index", "-q", "--refresh")  # the new entries have no times and sizes yet


def user_name(folder: str) -> str | None:
    return _ask(folder, "config", "user.name").strip() or None


def is_shallow(folder: str) -> bool:
    return _ask(folder, "rev-parse", "--is-shallow-repository").strip() == "true"


def mentions(folder: str, texts: Sequence[str]) -> list[str]:
    """The text files of the whole work tree, unless they are ignored, that hold any of the texts."""
    options = ("-lIzF", "--untracked", "--no-color", "--no-full-name")
    found = _ask(folder, "grep", *options, "-f", "-", "--", ":/", feed="\n".join(texts))
    return [os.path.normpath(os.path.join(folder, name)) for name in found.split("\0")[:-1]]


def log(folder: str, paths: Sequence[str]) -> Iterator[Commit]:
    """The commits that added, removed or renamed files at those paths under a folder, newest first."""
    options = ("-z", "-M", "--name-status", "--diff-filter=ADR", "--relative", "--root", "--no-show-signature")
    layout = ("--date=short", "--format=%x00%x00%h%x00%ad%x00%aN%x00 %s", "--encoding=UTF-8")
    inside = [f":(literal){os.path.relpath(path, folder)}" for path in paths]
    text = _ask(folder, "-c", "log.follow=false", "log", *options, *layout, "--", *inside)
    for block in f"\0{text}".split("\0\0\0")[1:]:
        name, day, author, subject, *rest = block.split("\0")
        commit, words = Commit(name, day, author, subject.strip(), {}, set()), iter(filter(None, rest))
        for status in map(str.strip, words):
            old = os.path.join(folder, next(words)) if status[:1] in ("D", "R") else None
            if old:
                commit.removed.add(old)
            if status[:1] in ("A", "R"):
                commit.added[os.path.join(folder, next(words))] = old
        yield commit


def _ask(folder: str, *args: str, feed: str = "") -> str:
    """What git prints, or nothing where there is no repository, no git or no answer."""
    try:
        return _run(folder, *args, feed=feed) if args[0] == "config" or work_tree(folder) else ""
    except PylitError:
        return ""


def _run(folder: str, *args: str, feed: str = "") -> str:
    import subprocess

    env = {key: value for key, value in os.environ.items() if key not in _HOOK_VARIABLES}
    try:
        # In a session of its own, git outlives a kill of pylit's group, and so leaves no `index.lock` behind.
        done = subprocess.run(
            ["git", *args], cwd=folder, env=env, input=os.fsencode(feed), capture_output=True, start_new_session=True
        )
    except OSError as error:
        raise PylitError(f"git cannot be run: {error.strerror}", hint="Install git, or put it on PATH.") from None
    if done.returncode:
        said = os.fsdecode(done.stderr).strip().partition("\n")[0]
        raise PylitError(f"git {args[0]} failed: {said}", hint="Put that right, and run the command again.")
    return os.fsdecode(done.stdout)
