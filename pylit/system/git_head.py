"""Tells which commit is checked out. Every run asks, so this reads git's files and does not start git.

The layout is that of gitrepository-layout(5). A repository that keeps its references in another way is asked by git.
"""

import os

from pylit.system.files import read_bytes

_HEX_DIGITS = frozenset("0123456789abcdef")
_ID_LENGTHS = (40, 64)  # under SHA-1 and SHA-256


def head_commit(folder: str) -> str:
    """Returns the commit's id, or "" outside a repository and before the first commit."""
    git_dir = _git_dir(os.path.realpath(folder))
    if not git_dir:
        return ""
    # A linked work tree has a HEAD of its own, and shares the branches.
    shared_dir = os.path.join(git_dir, _text(git_dir, "commondir"))
    head = _text(git_dir, "HEAD")
    if head.startswith("ref: "):
        branch = head.removeprefix("ref: ")
        head = _text(shared_dir, branch) or _packed(shared_dir, branch)
    if head.startswith("ref: ") or os.path.isdir(os.path.join(shared_dir, "reftable")):
        from pylit.system import git

        head = git.head(folder)
    return head if is_commit_id(head) else ""


def is_commit_id(text: str) -> bool:
    return len(text) in _ID_LENGTHS and _HEX_DIGITS.issuperset(text)


def _git_dir(folder: str) -> str:
    """In a submodule or a linked work tree, `.git` is a file that names the directory."""
    while not os.path.exists(dot_git := os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return ""
        folder = os.path.dirname(folder)
    if os.path.isdir(dot_git):
        return dot_git
    return os.path.join(folder, _text(folder, ".git").removeprefix("gitdir: "))


def _packed(git_dir: str, branch: str) -> str:
    before, found, _ = f"{_text(git_dir, 'packed-refs')}\n".partition(f" {branch}\n")
    return before.rpartition("\n")[2] if found else ""


def _text(folder: str, name: str) -> str:
    try:
        return os.fsdecode(read_bytes(os.path.join(folder, name))).strip()
    except (OSError, ValueError):
        return ""
