"""Prints a script that completes pylit's commands, flags, lanes and paths.

eval "$(pylit completion bash)"     in ~/.bashrc
eval "$(pylit completion zsh)"      in ~/.zshrc, after compinit
pylit completion fish | source      in ~/.config/fish/config.fish
"""

import argparse
import os
from importlib import import_module

import shtab

from pylit.cli import COMMANDS
from pylit.model.errors import PylitError
from pylit.suite.project import Projects

_LISTS = {"LANE": "pylit completion --lanes 2>/dev/null", "TIER": "pylit completion --tiers 2>/dev/null"}
# shtab has no default command, so these put `run` in where the first word is none of the others.
_DEFAULT_COMMAND = {
    "bash": """
_pylit() {
  local -a commands=(@COMMANDS@) first=()
  if ((COMP_CWORD == 1)) || [[ " ${commands[*]} " != *" ${COMP_WORDS[1]} "* ]]; then
    ((COMP_CWORD == 1)) && first=($(compgen -W "${commands[*]}" -- "${COMP_WORDS[1]}"))
    local -a typed=("${COMP_WORDS[@]}")
    local -a COMP_WORDS=("${typed[0]}" run "${typed[@]:1}")
    local COMP_CWORD=$((COMP_CWORD + 1))
  fi
  _shtab_pylit
  COMPREPLY+=("${first[@]}")
}
complete -o default -F _pylit pylit
""",
    "zsh": """
_pylit() {
  if (( CURRENT == 2 )) || [[ " @COMMANDS@ " != *" $words[2] "* ]]; then
    (( CURRENT == 2 )) && _shtab_pylit_commands
    words[1]+=' run'
    words=(${=words[1]} "${(@)words[2,-1]}")
    (( CURRENT += 1 ))
  fi
  _shtab_pylit
}
(( $+functions[add-zsh-hook] )) && add-zsh-hook -d precmd _shtab_pylit_register
compdef _pylit pylit
""",
    "fish": """
complete -c pylit -n 'not __fish_seen_subcommand_from @COMMANDS@' \\
  -a '(complete --do-complete "pylit run "(commandline -cp | string replace -r "^\\\\s*\\\\S+\\\\s+" ""))'
""",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", nargs="?", choices=tuple(_DEFAULT_COMMAND), help="by default the one in $SHELL")
    parser.add_argument("--lanes", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--tiers", action="store_true", help=argparse.SUPPRESS)


def main(args: argparse.Namespace) -> int:
    if args.lanes or args.tiers:
        project = Projects().governing(os.curdir)
        print(*(each.name for each in (project.lanes if args.lanes else project.tiers)), sep="\n")
        return 0
    shell = args.shell or os.path.basename(os.environ.get("SHELL", ""))
    if shell not in _DEFAULT_COMMAND:
        raise PylitError("no shell was named", hint=f"Add one of {', '.join(_DEFAULT_COMMAND)}.")
    print(shtab.complete(_whole_parser(), shell))
    print(_DEFAULT_COMMAND[shell].replace("@COMMANDS@", " ".join(COMMANDS)), end="")
    return 0


def _whole_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("pylit", add_help=False)
    commands = parser.add_subparsers()
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose)
        import_module(f"pylit.cli.{name}").add_arguments(command)
        command.description = purpose
        for action in command._actions:
            if completer := _completer(action):
                vars(action)["complete"] = completer
    return parser


def _completer(action: argparse.Action) -> object:
    """How to complete a value, by what --help calls it."""
    kind = "LANE" if "--lane" in action.option_strings else action.metavar
    if kind in _LISTS:
        return shtab.cmd(_LISTS[kind])
    return shtab.DIRECTORY if kind == "DIR" else shtab.FILE if kind in ("PATH", "FILE", "TEST") else None
