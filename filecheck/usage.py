"""The texts that `cli` prints for `--help`, `--dump-input=help` and `--version`."""

HELP = """\
USAGE: filecheck [options] <check-file>

Checks standard input against the directives in <check-file>, as LLVM's FileCheck 22 does.
Exits 0 if it matches, 1 if it does not, and 2 for bad arguments, a bad check file or an empty input.

OPTIONS (one dash or two; also read from FILECHECK_OPTS and from @FILE):

  --input-file=<file>             Check this file in place of standard input
  --check-prefix=<prefix>         Use this prefix in place of CHECK (repeatable)
  --check-prefixes=<a,b,...>      The same, for a list
  --comment-prefixes=<a,b,...>    Prefixes that hide the rest of their line, in place of COM,RUN
  --allow-unused-prefixes         Let a prefix have no directive in the file
  --allow-empty                   Let the input be empty
  -D<NAME=VALUE>                  Define a string variable; -D#NAME=EXPRESSION defines a number
  --implicit-check-not=<pattern>  Forbid the pattern between the directives' matches (repeatable)
  --match-full-lines              Make every positive match cover a whole line
  --strict-whitespace             Tell spaces from tabs, and one from several
  --ignore-case                   Match letters of either case
  --enable-var-scope              Forget variables without a $ at each CHECK-LABEL
  --allow-deprecated-dag-overlap  Let the matches of a CHECK-DAG group overlap
  --dump-input=<when>             Print the annotated input: never, fail (default), always; help explains it
  --dump-input-filter=<lines>     Which lines to print: error, annotation, annotation-full, all
  --dump-input-context=<N>        Lines to print around each of those (default 5)
  -v, -vv                         Report good matches too; -vv adds each CHECK-NOT that passed
  --color                         Colour the output even where it is not a terminal
  --version, --help

BEYOND LLVM:

  --update                        Rewrite the failing check lines to fit the input
  --generate                      Write the checks from the input; the check file may be empty
  --function=<name>               With --generate, only those of this function (repeatable)
  --style=<style>                 With --generate, read the input as llvm, mlir, asm or text (default: detect it)
  --dialect=python                Read checks written for PyPI's filecheck 1.x: {{...}} is Python's re
  --reject-empty-vars             With --dialect=python, fail where a variable captures nothing
"""

DUMP_HELP = """\
The following description was requested by -dump-input=help to
explain the input dump printed by FileCheck.

Flags, on the command line or in FILECHECK_OPTS:

  -dump-input=never|fail|always   when to print the dump
  -dump-input-filter=<lines>      which lines it holds: error, annotation, annotation-full or all
  -dump-input-context=<N>         how many lines it adds around each of those
  -v, -vv                         annotate more searches
  -color                          colour it

Input dump annotation format:

  L:      input line L; a space at its end stands for the line break
  T:L     a result for the directive of type T on line L of the check file
  T:impI  a result for the I-th --implicit-check-not
  T:L'N   result N of a directive that has several, counting from 0
  ^~~     a good match (with -v)
  !~~     a bad match: on the wrong line, excluded, over its bound, or (with -vv) overlapping in a DAG group
  X~~     a range that was searched with no match; for a NOT (with -vv) that is a success
  ?       the text that comes nearest to a pattern with no match
  ...     lines that the filter left out
"""


def version() -> str:
    from importlib import metadata

    try:
        release = metadata.version("pylit-harness")
    except metadata.PackageNotFoundError:
        release = "(not installed)"
    return f"filecheck from pylit-harness {release}, compatible with FileCheck of LLVM version 22\n"
