"""Reading the checked-out commit from git's files gives what git itself says."""

from pylit.system.git_head import head_commit
from tests.support import run, tool


def test_every_layout_of_a_repository(tmp_path):
    git = [tool("git", "git"), "-c", "user.name=dev", "-c", "user.email=dev@example.org"]
    main, linked = tmp_path / "main", tmp_path / "linked"
    (main / "below").mkdir(parents=True)
    assert head_commit(str(main)) == ""
    run([*git, "init", "-q"], main, check=True)
    assert head_commit(str(main)) == ""
    steps = [
        (main / "below", "commit", "--allow-empty", "-m", "First"),
        (main, "pack-refs", "--all"),
        (main, "worktree", "add", "-b", "topic/a", linked),
        (linked, "commit", "--allow-empty", "-m", "Second"),
        (main, "symbolic-ref", "refs/heads/alias", "refs/heads/topic/a"),
        (main, "symbolic-ref", "HEAD", "refs/heads/alias"),
        (linked, "checkout", "--detach", "HEAD~"),
    ]
    for folder, *words in steps:
        run([*git, *words], folder, check=True)
        assert head_commit(str(folder)) == run([*git, "rev-parse", "HEAD"], folder).stdout.strip(), words
