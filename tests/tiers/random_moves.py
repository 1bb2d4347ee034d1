"""Moves tests in generated repositories, kills the command at random, and checks that nothing is lost.

    python -m tests.tiers.random_moves FIRST LAST

tries the seeds from FIRST to LAST. The rule is that after any move, refusal or kill, every byte that the user had is
still there, and no entry of git's index has changed but those of the move.
"""

import collections
import gc
import itertools
import os
import signal
import sys
import tempfile
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from random import Random
from typing import NamedTuple

from pylit.cli import main as pylit_main
from tests.tiers.repositories import CONFIG, TESTS, TIERS, Repository, git

CHANGING_EVENTS = ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.symlink", "subprocess.Popen")
CRASHED = 70


class State(NamedTuple):
    files: dict  # by path from the checkout: the bytes of a file, or the target of a link as text
    index: dict  # by path: its flags, mode and blob
    other_indexes: dict  # the bytes of those of submodules and other worktrees
    working_links: set


def read_state(repository):
    state = State({}, {}, {}, set())
    own_index = "main/.git/index" if repository.root.name == "main" else "main/.git/worktrees/second/index"
    for parent, folders, names in os.walk(repository.folder):
        is_gits = ".git" in parent.removeprefix(str(repository.folder))
        folders[:] = [name for name in folders if name != "objects"]
        for name in names + folders:
            path = f"{parent}/{name}"
            if is_gits:
                if name == "index" and not path.endswith(own_index):
                    state.other_indexes[path] = Path(path).read_bytes()
                continue
            key = os.path.relpath(path, repository.root)
            if os.path.islink(path):
                state.files[key] = os.readlink(path)
                if os.path.isfile(path):
                    state.working_links.add(key)
            elif name in names and not parent.endswith("/.pylit"):
                state.files[key] = Path(path).read_bytes()
    for row in os.fsdecode(git(repository.root, "ls-files", "-svz", check=True)).split("\0")[:-1]:
        entry, _, name = row.partition("\t")
        state.index[name] = entry
    return state


def run_pylit(repository, words, kill_at=None):
    """Runs pylit in a fork, which is killed before its change number `kill_at` if it gets that far."""
    with tempfile.TemporaryFile() as log:
        if not (child := os.fork()):
            code = CRASHED
            try:
                os.chdir(repository.root)
                os.dup2(log.fileno(), 1)
                os.dup2(log.fileno(), 2)
                if kill_at is not None:
                    sys.addaudithook(killer(kill_at))
                code = pylit_main(words)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(code)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        log.seek(0)
        said = log.read().decode()
    repository.story.append(f"pylit {' '.join(words)} exited with {code}:\n{said}")
    assert code in (0, 1, 2, -signal.SIGKILL)
    return code


def killer(kill_at):
    me, changes = os.getpid(), itertools.count()

    def hook(event, _):
        is_change = event in CHANGING_EVENTS and os.getpid() == me and os.path.exists(".pylit/move.json")
        if is_change and next(changes) == kill_at:
            os.kill(me, signal.SIGKILL)

    return hook


def id_of(path):
    """Returns `sub/a.h` for `smoke/sub/a.h`, and also if the tier is a link to `real-smoke`. Else returns None."""
    tier, _, rest = path.removeprefix("real-").partition("/")
    return rest if tier in TIERS else None


def check_no_byte_is_lost(before, after):
    """A file is where it was, or at the same place in another tier, or set aside. Only a time box is rewritten."""
    for path, content in before.files.items():
        if after.files.get(path) == content:
            continue
        assert id_of(path), f"{path} is outside the tiers, and has changed"
        is_set_aside = any(after.files.get(f".pylit/leftovers/{number}/{path}") == content for number in (1, 2))
        assert path not in after.files or is_set_aside, f"{path} was overwritten"
        if not path.endswith(".timebox"):
            homes = [other for other, kept in after.files.items() if kept == content]
            assert any(other.endswith(f"/{id_of(path)}") for other in homes), f"{path} is lost"
    assert after.other_indexes == before.other_indexes
    for path in after.files.keys() - before.files.keys():
        assert id_of(path) or path.startswith(".pylit/"), f"{path} was made outside the tiers"


def check_move(repository, before, after, moved, destination):
    """Checks the index and the links after a move that took place. `moved` has the old paths of its tests."""
    for path, entry in before.index.items():
        if after.index.get(path) == entry:
            continue
        assert path not in after.index, f"the entry of {path} has changed"
        if path.removesuffix(".timebox") in moved and path.endswith(".timebox"):
            continue
        is_in_test = any(f"{path}/".startswith(f"{test}/") for test in moved)
        assert is_in_test or (path in before.files and path not in after.files), f"{path} is dropped, but did not move"
        assert after.index.get(f"{destination}/{id_of(path)}") == entry, f"the entry of {path} is lost"

    for path in after.index.keys() - before.index.keys():
        assert path.startswith(f"{destination}/"), f"{path} is staged, but is not at the destination"
        if path.endswith(".timebox"):
            assert path in after.files
            continue
        originals = [f"{test.partition('/')[0]}/{id_of(path)}" for test in moved]
        entries = [before.index[original][2:] for original in originals if original in before.index]
        # A file from behind a link has no entry to take over.
        is_from_elsewhere = any(original not in before.files for original in originals) or before.other_indexes
        assert after.index[path][2:] in entries or is_from_elsewhere, f"{path} is staged with other content"
        if " e69de29" in after.index[path]:
            assert after.files[path] == b"", f"{path} is staged as an empty file"

    for path in before.files.keys() - after.files.keys():
        assert path not in after.index, f"{path} has gone, and that is not staged"
    for link in before.working_links & after.files.keys() - after.working_links:
        assert not link.endswith(".test"), f"the test {link} now dangles"


def readable_inputs(repository, tier, test):
    names = [name for name in TESTS[test] if name != "Makefile.rules"]  # each tier may have rules of its own
    paths = {name: repository.root / tier / name for name in names}
    if test == "t" and (not os.path.isfile(paths["t/t.c"]) or os.path.islink(repository.root / tier / "t")):
        del paths["Inputs/common.h"]  # nothing includes it from this tier
    return {name: path.read_bytes() for name, path in paths.items() if os.path.isfile(path)}


def is_present(repository, tier, test):
    main_file, *_ = TESTS[test]
    return os.path.isfile(repository.root / tier / main_file)


def try_move(repository, before):
    """Runs one random command, and returns what became of it with the new state."""
    random = repository.random
    present = [(tier, test) for tier in TIERS for test in TESTS if is_present(repository, tier, test)]
    if not present:
        return "nothing to move", before
    source, test = random.choice(present)
    destination = random.choice([tier for tier in TIERS if tier != source])
    is_demotion = TIERS.index(destination) > TIERS.index(source)
    chosen = [(source, test)]
    if random.random() < 0.3:  # a second test, perhaps from the third tier
        tiers = TIERS[: TIERS.index(destination)] if is_demotion else TIERS[TIERS.index(destination) + 1 :]
        chosen = sorted({*chosen, random.choice([each for each in present if each[0] in tiers])})
    moved = [f"{tier}/{test}" for tier, test in chosen]
    inputs = {each: readable_inputs(repository, *each) for each in present}
    command = ["demote"] if is_demotion else ["promote", "--early", "--force"]

    kill_at = random.choice([None, random.randrange(12), random.randrange(8, 28)])
    code = run_pylit(repository, [*command, *moved, "--to", destination, "--reason", "why"], kill_at)
    if code < 0:
        check_no_byte_is_lost(before, read_state(repository))
        if run_pylit(repository, ["status"], kill_at=random.randrange(8)) < 0:
            run_pylit(repository, ["status"])
    assert not (repository.root / ".pylit/move.json").exists()

    after = read_state(repository)
    if code > 0 or (code < 0 and after == before):
        assert after == before, "a refusal has changed something"
        return "refused" if code > 0 else "killed and undone", after
    check_no_byte_is_lost(before, after)
    check_move(repository, before, after, moved, destination)
    for (tier, test), expected in inputs.items():
        now = readable_inputs(repository, destination if (tier, test) in chosen else tier, test)
        is_alias = any(test == other for _, other in chosen) and (tier, test) not in chosen  # by a linked folder
        assert is_alias or expected.items() <= now.items(), f"{tier}/{test} no longer reads what it did"
    return "moved" if code == 0 else "killed and finished", after


def try_seed(seed, tally):
    """Returns whether the rule holds for two commands in one repository. If not, it prints what was done."""
    with tempfile.TemporaryDirectory() as folder:
        repository = Repository(os.path.realpath(folder), Random(seed))
        try:
            state = read_state(repository)
            for _ in range(2):
                result, state = try_move(repository, state)
                tally[result] += 1
        except Exception:
            print(f"Seed {seed} fails.", repository.tests, *repository.story, traceback.format_exc(-1), sep="\n")
            return False
    return True


def warm_up():
    """Imports and parses once what each fork would otherwise have to."""
    import filelock  # noqa: F401
    import tomlkit  # noqa: F401

    with tempfile.TemporaryDirectory() as folder, open(os.devnull, "w") as nowhere:
        root = Path(folder)
        for name, text in (TESTS["a.test"] | TESTS["t"]).items():
            (root / "smoke" / name).parent.mkdir(parents=True, exist_ok=True)
            (root / "smoke" / name).write_text(text)
        (root / "pylit.toml").write_text(CONFIG)
        with redirect_stdout(nowhere):
            pylit_main(["demote", f"{root}/smoke", "--reason", "why"])
            pylit_main(["status", folder])
            pylit_main(["promote", f"{root}/smoke-dev", "--early", "--force", "--reason", "why"])
    gc.freeze()


def main(first, last):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        del os.environ[name]
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    warm_up()
    tally = collections.Counter()
    failed = []
    for seed in range(first, last + 1):
        if not try_seed(seed, tally):
            failed.append(seed)
        sys.stdout.flush()  # or the next fork would print it again
    print(f"{last + 1 - first} repositories, {len(failed)} failed: {failed}")
    print(", ".join(f"{count} {result}" for result, count in sorted(tally.items())))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
