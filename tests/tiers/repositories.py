"""Makes a small, awkward git repository with three tiers from a seed, for `random_moves.py`."""

import os
import shutil
import subprocess
from pathlib import Path

TIERS = ("smoke", "smoke-limbo", "smoke-dev")
CONFIG = "".join(f'[[tier]]\nname = "{name}"\n' for name in TIERS) + "blocking = false\n"
BOX = 'version = 1\nfrom = "smoke"\nsince = 2020-01-01\nuntil = 2020-02-01\nreason = "why"\n'

# Each test with its files. The first is the one that makes it a test.
TESTS = {
    "a.test": {
        "a.test": "RUN: cat %S/Inputs/a.txt %S/Inputs/common.h %S/a.h",
        **dict.fromkeys(["Inputs/a.txt", "Inputs/common.h", "a.h"], ""),
    },
    "b.test": {"b.test": "RUN: ls %S/Inputs", "Inputs/common.h": "", "Inputs/b/é 1.txt": ""},
    "sub/c.test": {"sub/c.test": "RUN: cat %s.in %S/../Inputs/common.h", "sub/c.test.in": "", "Inputs/common.h": ""},
    "t": {
        "t/Makefile": "TESTNAME = t\ninclude ../Makefile.rules\nall clean check:\n\t@echo 0 > TEST_STATUS",
        "t/t.c": '#include "../Inputs/common.h"',
        **dict.fromkeys(["Inputs/common.h", "Makefile.rules"], ""),
    },
}
FOLDERS = ("Inputs", "Inputs", "sub", "t", "Inputs/b")
NAMES = sorted({name for files in TESTS.values() for name in files})


def git(root, *args, check=False):
    """Many a random step makes no sense in the repository at hand. Git then refuses it, which does no harm."""
    return subprocess.run(["git", *args], cwd=root, capture_output=True, check=check).stdout


class Repository:
    """`root` is the checkout to work in. It may link to `outside/`, which is beside it in `folder`."""

    def __init__(self, folder, random):
        self.folder = Path(folder)
        self.root = self.folder / "main"
        self.random = random
        self.tests = []  # as (tier, id)
        self.story = []

        self._make_git_folder(self.root)
        self._write("pylit.toml", CONFIG)
        self._write(".gitignore", "*.o\n")
        self._add_tests()
        self._some([self._link_folder, self._link_file, self._link_folder, self._link_file, self._link_tier], 3)
        self._some([self._submodule, None, None, None], 1)
        git(self.root, "add", "-A", check=True)
        self._some([self._worktree, self._sparse, self._commit, None, None, None], 1)
        changes = [self._edit, self._edit, self._stage_edit, self._intend, self._untrack, self._delete, self._mark]
        self._some([*changes, self._ignore_modes, self._leave_products], 3)

    def _some(self, steps, most):
        for step in filter(None, self.random.choices(steps, k=self.random.randint(most == 1, most))):
            try:
                self.story.append(f"{step.__name__} {step()}")
            except (OSError, RuntimeError):  # an earlier step put a link or a file in the way
                self.story.append(f"{step.__name__}, in part")

    def _make_git_folder(self, root):
        """This is all that git needs of `git init`, and saves a process."""
        for name in ("objects", "refs"):
            (root / ".git" / name).mkdir(parents=True)
        (root / ".git/HEAD").write_text("ref: refs/heads/main\n")
        (root / ".git/config").write_text("[user]\nname = dev\nemail = dev@example.org\n[maintenance]\nauto = false\n")

    def _write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def _add_tests(self):
        for test, files in TESTS.items():
            for tier in self.random.sample(TIERS, self.random.choice([1] * 9 + [2])):
                self.tests.append((tier, test))
                for name, text in files.items():
                    self._write(f"{tier}/{name}", f"{text}\n# {name}\n")
                if tier != "smoke":
                    self._write(f"{tier}/{test}.timebox", BOX)

    def _any_file(self):
        tier, test = self.random.choice(self.tests)
        return f"{tier}/{self.random.choice(list(TESTS[test]))}"

    def _new_text(self):
        return f"# {self.random.random()}\n"

    # Links and submodules.

    def _link(self, name):
        """Makes a path in a tier a link. What was there goes to the link's target, unless that exists."""
        tier, other = self.random.sample(TIERS, 2)
        link = self.root / tier / name
        homes = [other, other, f"{tier}/kept", "common", "../outside"]
        target = Path(os.path.normpath(self.root / self.random.choice(homes) / name))
        link.parent.mkdir(parents=True, exist_ok=True)
        target.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(link) and not os.path.lexists(target):
            link.rename(target)
        elif link.is_dir():
            shutil.rmtree(link)
        link.unlink(missing_ok=True)
        if name in FOLDERS:
            target.mkdir(exist_ok=True)
        link.symlink_to(target if self.random.random() < 0.2 else os.path.relpath(target, link.parent))
        return f"{tier}/{name} -> {os.readlink(link)}"

    def _link_folder(self):
        return self._link(self.random.choice(FOLDERS))

    def _link_file(self):
        return self._link(self.random.choice(NAMES))

    def _link_tier(self):
        tier = self.random.choice(TIERS)
        (self.root / tier).rename(self.root / f"real-{tier}")
        (self.root / tier).symlink_to(f"real-{tier}")
        return tier

    def _submodule(self):
        folder = self.root / self.random.choice(TIERS) / self.random.choice(["", *FOLDERS])
        self._make_git_folder(folder)
        git(folder, "add", "-A")
        git(folder, "commit", "--allow-empty", "-m", "start", check=True)
        if self.random.random() < 0.5:  # as `git submodule add` lays it out
            (folder / ".git").rename(self.folder / "module.git")
            (folder / ".git").write_text(f"gitdir: {self.folder / 'module.git'}\n")
        return folder

    # Kinds of checkout.

    def _commit(self):
        git(self.root, "commit", "-m", "start", check=True)

    def _worktree(self):
        self._commit()
        git(self.root, "worktree", "add", "../second", check=True)
        self.root = self.folder / "second"

    def _sparse(self):
        self._commit()
        hidden = self.random.choice([self.random.choice(TIERS), self._any_file(), self._any_file()])
        git(self.root, "sparse-checkout", "set", "--no-cone", "/*", f"!/{hidden}", check=True)
        return hidden

    # Work in progress.

    def _edit(self, name=None):
        name = name or self._any_file()
        with open(self.root / name, "a") as file:
            file.write(self._new_text())
        return name

    def _stage_edit(self):
        """The staged text may then be in the index alone."""
        name = self._any_file()
        before = (self.root / name).read_text()
        git(self.root, "add", self._edit(name))
        if self.random.random() < 0.5:
            self._write(name, before)
        return name

    def _untrack(self):
        name = self._any_file()
        git(self.root, "update-index", "--force-remove", name)
        return name

    def _intend(self):
        name = self._untrack()
        git(self.root, "add", "-N", name)
        return name

    def _delete(self):
        name = self._any_file()
        (self.root / name).unlink()
        return name

    def _mark(self):
        words = self.random.choice(["--assume-unchanged", "--skip-worktree"]), self._any_file()
        git(self.root, "update-index", *words)
        return words

    def _ignore_modes(self):
        with open(self.folder / "main/.git/config", "a") as config:
            config.write("[core]\nfileMode = false\n")
        name = self._any_file()
        (self.root / name).chmod(0o755)
        return name

    def _leave_products(self):
        tier = self.random.choice(TIERS)
        for name in ("t/t.o", "t/notes", "a.o"):
            self._write(f"{tier}/{name}", self._new_text())
        return tier
