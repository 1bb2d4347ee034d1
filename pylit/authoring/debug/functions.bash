# The functions with which bash does as the internal shell does. A script holds only those that it calls.
# They keep to what macOS's bash 3.2 has, and must work whatever the test does to PATH.

# Ends the test as FAIL.
fail() { echo "FAIL: $1" >&2; exit 1; }

# Ends the test as UNRESOLVED.
unresolved() { echo "UNRESOLVED: $1" >&2; exit 2; }

# Removes every variable from the environment but those that are named.
keep_only() {
    local name
    for name in $(compgen -e); do
        [[ " $* " = *" $name "* ]] || unset -v "$name" 2>/dev/null
    done
}

# A program that cannot start fails the test at once, even after `not` or before `||`.
need() {
    local LC_ALL=C path start
    path=$(type -P -- "$1") && [[ -x $path ]] || fail "$1: command not found"
    [[ -r $path ]] || return 0
    IFS= read -rn2 start <"$path"
    [[ $start = '#!' || $start = *[![:print:][:space:]]* ]] || fail "$1 is no binary, and does not start with #!"
}

# So does a redirect whose file cannot be opened.
readable() { [[ -r $1 && ! -d $1 ]] || unresolved "cannot read $1"; }

# Makes the file of a redirect, or ends the test.
writable() { [[ -p $1 ]] || : >>"$1" || unresolved "cannot write $1"; }

# Succeeds if the command fails, but not if a signal kills it.
not() {
    case $(type -t -- "$1") in function | builtin) ;; *) need "$1" ;; esac
    "$@"
    (($? > 0 && ($? <= 128 || $? > 192)))
}

# Succeeds if the command fails in any way, as `!` does in a RUN line.
fails() { ! "$@"; }

# Passes its input on, and drops what is left once its reader has ended. So the writer never dies of SIGPIPE.
relay() { command -p cat 2>/dev/null || command -p cat >/dev/null; }

# Runs a command that can end only by SIGPIPE.
endless() {
    "$@"
    (($? == 0 || $? == 141))
}

# Sets the array $1 to what a wildcard has matched, sorted and as absolute paths. With no match, it is the word itself.
glob() {
    local path
    eval "$1=()"
    while IFS= read -rd '' path; do
        [[ $path != /* && (-e $path || -L $path) ]] && path=$PWD/$path
        eval "$1+=(\"\$path\")"
    done < <(printf '%s\0' "${@:2}" | LC_ALL=C command -p sort -z)
}

# A wildcard in a redirect must match one file.
one_file() { (($# == 1)) || fail "a redirect takes one file, and not $#"; }

# Ends the test if the file of a %{readfile:} is missing.
exists() { [[ -e $1 ]] || fail "$1 does not exist"; }

# Sets the variable $1 to the text of the file $2, with its last line end.
read_file() {
    exists "$2"
    readable "$2"
    IFS= read -rd '' "$1" <"$2" || :
}

# A missing directory ends the test, so that no command runs in the wrong one.
cd() { builtin cd -P "$@" || fail "cannot enter $1"; }

# The same goes for pushd.
pushd() { builtin pushd . >/dev/null && cd "$@"; }

# Goes back without printing.
popd() { builtin popd >/dev/null; }

# A directory that exists already is no error.
mkdir() {
    local name status=0
    if [[ $1 = -p ]]; then
        command -p mkdir "$@" || unresolved "mkdir -p failed"
    else
        for name; do [[ -d $name ]] || command -p mkdir -- "$name" || status=1; done
    fi
    builtin cd "$PWD" 2>/dev/null # it may have been removed and made again
    return $status
}

# `rm -r link/` removes the link, and not what it leads to.
rm() { command -p rm "${@%/}"; }
