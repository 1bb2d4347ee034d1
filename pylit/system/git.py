"""Runs `git`, mostly so that moving a test between tiers also updates the index, and can find what refers to it.

Every path that goes in or comes out is absolute. Outside a repository, a function that only asks gives an empty answer.
Inside one, it raises `PylitError` if git fails or is missing: "git refuses" must not pass for "nothing is tracked".
"""

import os
import stat
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from pylit.model.errors import PylitError

# git sets these when it runs a hook. If pylit runs in one, they would mislead a git that it starts elsewhere.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
# These would change the meaning of the pathspecs below.
_PATHSPEC_VARIABLES = ("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")

_SHORT_ID = 12  # digits of a commit's id, which are enough even in LLVM

# The modes of entries in the index.
MODE_SYMLINK = "120000"
MODE_SUBMODULE = "160000"
_MODE_FILE = "100644"
_MODE_EXECUTABLE = "100755"
_PATHS_PER_COMMAND = 200  # a command line has a limit
_MODE_REMOVED = "0"

# The id of an empty file, under SHA-1 and under SHA-256.
_EMPTY_BLOBS = (
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
)


class IndexEntry(NamedTuple):
    """A file in the index."""

    mode: str
    blob: str  # the id of its content
    conflicted: bool = False
    hidden: bool = False  # by a sparse checkout, or by `git update-index --skip-worktree`
    assumed_unchanged: bool = False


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
    for row in _split_on_nul(_query(folder, "ls-files", "--stage", "-v", "-z")):
        fields, _, name = row.partition("\t")
        tag, mode, blob, merge_stage = fields.split()
        entries[os.path.join(folder, name)] = IndexEntry(
            mode, blob, conflicted=merge_stage != "0", hidden=tag in "Ss", assumed_unchanged=tag.islower()
        )
    return entries


def is_only_intended(path: str, entry: IndexEntry) -> bool:
    """Whether an entry is from `git add -N`. The index lists it as an empty file, but a commit leaves it out."""
    if entry.blob not in _EMPTY_BLOBS:
        return False
    top = work_tree(os.path.dirname(path)) or os.path.dirname(path)
    empty_tree = _run(top, "hash-object", "-t", "tree", "--stdin").strip()
    name = os.path.relpath(os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path)), top)
    options = ("--cached", "--ita-invisible-in-index", "--name-only")
    return not _run(top, "diff-index", *options, empty_tree, "--", f":(literal){name}")


def ignored(folder: str, paths: Sequence[str]) -> set[str]:
    """Returns the files at or under those paths that git ignores and does not track."""
    if not paths:
        return set()
    pathspecs = [f":(literal){os.path.relpath(path, folder)}" for path in paths]
    output = _query(folder, "ls-files", "--others", "--ignored", "--exclude-standard", "-z", "--", *pathspecs)
    return {os.path.join(folder, name) for name in _split_on_nul(output)}


def ignored_folders(folder: str) -> set[str]:
    """Returns the outermost folders under this one in which git ignores everything. It does not look into them."""
    output = _query(folder, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
    return {os.path.normpath(os.path.join(folder, name)) for name in _split_on_nul(output) if name.endswith("/")}


def store(folder: str, paths: Sequence[str]) -> dict[str, IndexEntry]:
    """Writes the files' content to the repository's objects, and returns the entry that `stage` needs for each."""
    entries = {}
    for link in filter(os.path.islink, paths):
        blob = _run(folder, "hash-object", "-w", "--stdin", stdin=os.readlink(link))
        entries[link] = IndexEntry(MODE_SYMLINK, blob.strip())
    files = [path for path in paths if path not in entries]
    for start in range(0, len(files), _PATHS_PER_COMMAND):
        batch = files[start : start + _PATHS_PER_COMMAND]
        blobs = _run(folder, "hash-object", "-w", "--", *(os.path.relpath(file, folder) for file in batch))
        for file, blob in zip(batch, blobs.split(), strict=True):
            is_executable = os.stat(file).st_mode & stat.S_IXUSR and _trusts_executable_bit(folder)
            entries[file] = IndexEntry(_MODE_EXECUTABLE if is_executable else _MODE_FILE, blob)
    return entries


def _trusts_executable_bit(folder: str) -> bool:
    return _run(folder, "config", "--bool", "core.fileMode", ok_codes=(0, 1)).strip() != "false"


def stage(folder: str, changes: Iterable[tuple[str, IndexEntry | None]]) -> None:
    """Sets each path's entry in the index, or removes it for None. It makes all the changes or none."""
    # Each row gives the final state of its path, so staging the same changes twice does no harm.
    top = work_tree(folder) or folder
    real_folder = os.path.realpath(folder)
    id_length = len(_run(folder, "hash-object", "--stdin").strip())  # a repository uses SHA-1 or SHA-256
    removal = IndexEntry(_MODE_REMOVED, "0" * id_length)
    rows = []
    for path, entry in changes:
        mode, blob, *_ = entry or removal
        # Links are resolved down to the folder, as they are in `top`, but not below it: a test may itself be a link.
        real_path = os.path.join(real_folder, os.path.relpath(path, folder))
        rows.append(f"{mode} {blob}\t{os.path.relpath(real_path, top)}\0")
    _run(top, "update-index", "-z", "--index-info", stdin="".join(rows))
    # The new entries have no times and sizes yet. If this fails, the next `git status` fills them in.
    with suppress(PylitError):
        _run(top, "update-index", "-q", "--unmerged", "--refresh")


def user_name(folder: str) -> str | None:
    """Returns git's `user.name`, which may be set even outside a repository."""
    import shutil

    if not shutil.which("git"):
        return None
    return _run(folder, "config", "user.name", ok_codes=(0, 1)).strip() or None  # 1 means that it is not set


def head(folder: str) -> str:
    """Returns the id of the commit that is checked out. It is only for reports, so it is "" if git fails."""
    with suppress(PylitError):
        return _query(folder, "rev-parse", "--quiet", "--verify", "HEAD").strip()
    return ""


def subjects_between(folder: str, old: str, new: str) -> list[str]:
    """Returns the subjects of the commits in `old..new`, newest first. Like `head`, it returns none if git fails."""
    options = ("--no-show-signature", "--format=%s", "--encoding=UTF-8", "-z", "--end-of-options")
    with suppress(PylitError):
        return _split_on_nul(_query(folder, "log", *options, f"{old}..{new}", "--"))
    return []


def is_shallow(folder: str) -> bool:
    return _query(folder, "rev-parse", "--is-shallow-repository").strip() == "true"


def mentions(folder: str, texts: Sequence[str]) -> list[str]:
    """Returns the text files that contain any of the texts. It searches the whole work tree, except ignored files."""
    options = ("-lIzF", "--untracked", "--no-color", "--no-full-name", "--no-recurse-submodules")
    output = _query(folder, "grep", *options, "-f", "-", "--", ":/", stdin="\n".join(texts), ok_codes=(0, 1))
    return [os.path.normpath(os.path.join(folder, name)) for name in _split_on_nul(output)]


def log(folder: str, paths: Sequence[str]) -> Iterator[Commit]:
    """Yields the commits that added, removed or renamed files at those paths under the folder, newest first."""
    if not _query(folder, "rev-parse", "--quiet", "--verify", "HEAD", ok_codes=(0, 1)):
        return  # there is no commit yet
    options = ("-z", "-M", "--name-status", "--diff-filter=ADR", "--relative", "--root", "--no-show-signature")
    # Each commit starts with two NULs, after the one that ends the commit before it. The space before the subject keeps
    # an empty one from making three NULs in a row.
    layout = ("--date=short", "--format=%x00%x00%h%x00%ad%x00%aN%x00 %s", "--encoding=UTF-8")
    pathspecs = [f":(literal){os.path.relpath(path, folder)}" for path in paths]
    output = _query(folder, "log", "--no-follow", *options, *layout, "--", *pathspecs)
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


def blame(path: str, line: int) -> Commit | None:
    """Returns the commit that last changed a line in more than its spaces, or None if the line is not committed."""
    from datetime import datetime

    folder, name = os.path.split(path)
    has_commit = _query(folder, "rev-parse", "--quiet", "--verify", "HEAD", ok_codes=(0, 1))
    if not has_commit or not _run(folder, "ls-files", "--", f":(literal){name}"):
        return None
    output = _run(folder, "blame", "--porcelain", "-w", "--encoding=UTF-8", f"-L{line},{line}", "--", name)
    (commit_id, _, _), *rows = (row.partition(" ") for row in output.split("\n"))
    if not commit_id.strip("0"):
        return None
    fields = {key: value for key, _, value in rows}
    zone = datetime.strptime(fields["author-tz"], "%z").tzinfo
    day = datetime.fromtimestamp(int(fields["author-time"]), zone).date().isoformat()
    return Commit(commit_id[:_SHORT_ID], day, fields["author"], fields["summary"], added={}, removed=set())


def _split_on_nul(output: str) -> list[str]:
    """Splits the output of `-z`, in which every item ends with a NUL."""
    return output.split("\0")[:-1]


def _query(folder: str, *args: str, stdin: str = "", ok_codes: Collection[int] = (0,)) -> str:
    """Is like `_run`, but outside a repository it returns "" and does not even start git."""
    if work_tree(folder) is None:
        return ""
    return _run(folder, *args, stdin=stdin, ok_codes=ok_codes)


def _run(folder: str, *args: str, stdin: str = "", ok_codes: Collection[int] = (0,)) -> str:
    """Returns what git prints. Raises `PylitError` if it exits with any other code than those."""
    import subprocess
    import tempfile

    env = {key: value for key, value in os.environ.items() if key not in _HOOK_VARIABLES + _PATHSPEC_VARIABLES}
    # The input is a file. Through a pipe, a kill of pylit could cut it short, and git would act on the part that came.
    with tempfile.TemporaryFile() as input_file:
        input_file.write(os.fsencode(stdin))
        input_file.seek(0)
        try:
            # In a session of its own, git outlives a kill of pylit's group, and so leaves no `index.lock` behind.
            done = subprocess.run(
                ["git", *args], cwd=folder, env=env, stdin=input_file, capture_output=True, start_new_session=True
            )
        except OSError as error:
            raise PylitError(f"git cannot be run: {error.strerror}", hint="Install git, or put it on PATH.") from None
    if done.returncode not in ok_codes:
        first_line = os.fsdecode(done.stderr).strip().partition("\n")[0] or f"it exited with {done.returncode}"
        hint = "Put that right, and run the command again. `git status` may say how."
        raise PylitError(f"git {args[0]} failed: {first_line}", hint=hint)
    return os.fsdecode(done.stdout)
