"""Prints a script that completes pylit's commands, flags, lanes and paths.

eval "$(pylit completion bash)"     in ~/.bashrc
eval "$(pylit completion zsh)"      in ~/.zshrc, after compinit
pylit completion fish | source      in ~/.config/fish/config.fish
"""

import argparse
import os
from importlib import import_module

import shtab

from pylit.cli._parser import COMMANDS
from pylit.model.errors import PylitError
from pylit.suite.project import Projects

# shtab writes the script from the commands' own parsers, but it has no notion of a default command. So each shell gets
# a wrapper after that script. If the first word is not a command, the wrapper completes as if `run` stood before it.
_WRAPPERS = {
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
    parser.add_argument("shell", nargs="?", choices=tuple(_WRAPPERS), help="the shell to write for (default: $SHELL)")
    # The script calls these when Tab is pressed, since lanes and tiers depend on the current directory.
    parser.add_argument("--lanes", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--tiers", action="store_true", help=argparse.SUPPRESS)


def main(args: argparse.Namespace) -> int:
    if args.lanes or args.tiers:
        project = Projects().governing(os.curdir)
        choices = project.lanes if args.lanes else project.tiers
        print(*(choice.name for choice in choices), sep="\n")
        return 0
    shell = args.shell or os.path.basename(os.environ.get("SHELL", ""))
    if shell not in _WRAPPERS:
        raise PylitError("no shell was named", hint=f"Add one of {', '.join(_WRAPPERS)}.")
    print(shtab.complete(_parser_of_all_commands(), shell))
    print(_WRAPPERS[shell].replace("@COMMANDS@", " ".join(COMMANDS)), end="")
    return 0


def _parser_of_all_commands() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("pylit", add_help=False)
    subparsers = parser.add_subparsers()
    for name, purpose in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=purpose)
        import_module(f"pylit.cli.{name}").add_arguments(subparser)
        subparser.description = purpose
        for action in subparser._actions:
            if completer := _completer(action):
                vars(action)["complete"] = completer  # shtab looks for this attribute
    return parser


def _completer(action: argparse.Action) -> object:
    """Returns how to complete an argument's value, going by the name that --help gives to that value."""
    if action.metavar == "LANE" or "--lane" in action.option_strings:
        return shtab.cmd("pylit completion --lanes 2>/dev/null")
    if action.metavar == "TIER":
        return shtab.cmd("pylit completion --tiers 2>/dev/null")
    if action.metavar == "DIR":
        return shtab.DIRECTORY
    if action.metavar in ("PATH", "FILE", "TEST"):
        return shtab.FILE
    return None
