"""`pylit completion`, with Tab pressed in real shells."""

import shlex

import pexpect
import pytest

from tests.support import environment, pylit, run, tool
from tests.tiered_suite import tiered_suite

COMPLETIONS = {
    "pylit prom": "pylit promote",
    "pylit smoke-dev/br": "pylit smoke-dev/broken.test",
    "pylit smoke/ --all-l": "pylit smoke/ --all-lanes",
    "pylit --lane ne": "pylit --lane next",
    "pylit -a smoke/ --order lex": "pylit -a smoke/ --order lexical",
    "pylit demote smoke/si": "pylit demote smoke/size.test",
    "pylit demote --rea": "pylit demote --reason",
    "pylit demote smoke/size.test --to smoke-l": "pylit demote smoke/size.test --to smoke-limbo",
}
# Each defines a key that prints the line as it stands, and clears it.
SHELLS = {
    "bash": (["--norc", "-i"], """bind -x '"\\C-t": echo "<<$READLINE_LINE>>"; READLINE_LINE='"""),
    "zsh": (
        ["-f", "-i"],
        """autoload -U compinit; compinit -uD; say() { echo "<<$BUFFER>>"; BUFFER=; }; zle -N say; bindkey '^T' say""",
    ),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_paths_flags_and_values(tmp_path, shell):
    flags, setup = SHELLS[shell]
    env = environment(TERM="vt100", HOME=str(tmp_path), INPUTRC="/dev/null")
    options = {"cwd": tiered_suite(tmp_path), "env": env, "encoding": "utf-8", "timeout": 60}
    with pexpect.spawn(tool(shell, shell), flags, **options) as terminal:
        terminal.sendline(f'{setup}; eval "$(pylit completion {shell})"; PS1="ready$((1 + 1)) "')
        terminal.expect("ready2")
        completed = {}
        for typed in COMPLETIONS:
            terminal.send(f"{typed}\t\x14")
            terminal.expect(r"<<(pylit .*?) ?>>")
            completed[typed] = terminal.match[1]
            if shell == "bash":  # it leaves raw mode while a bound command runs
                terminal.expect("ready2")
        terminal.sendline("exit")
    assert completed == COMPLETIONS


def test_fish_offers_the_same(tmp_path):
    script = "".join(f"; complete -C {shlex.quote(typed)}; echo ==" for typed in COMPLETIONS)
    argv = [tool("fish", "fish"), "--no-config", "-c", f"pylit completion fish | source{script}"]
    done = run(argv, tiered_suite(tmp_path), {"HOME": str(tmp_path)})
    assert done.stderr == ""
    for offers, line in zip(done.stdout.split("==\n")[:-1], COMPLETIONS.values(), strict=True):
        assert line.split()[-1] in [offer.split("\t")[0] for offer in offers.splitlines()], line


def test_an_unknown_shell_gets_the_choices(tmp_path):
    done = pylit(tmp_path, "completion", env={"SHELL": "/bin/sh"})
    assert (done.returncode, done.stdout) == (2, "")
    assert "bash, zsh, fish" in done.stderr
