"""Runs a parsed check file over an input. Nothing here reads a file or prints.

From the top down:

- `engine` has the rules of the directives, with `dag` for CHECK-DAG and `budget` for `[[@EACH]]`.
- `state` holds the variables and searches for one directive; `trace` is its record of the searches.
- `lines` is the first try: it matches a template, which most patterns have, by splitting one line.
- `finder` finds any pattern: `linker` makes a program of it, and `search` runs the program.
- `automaton` (built by `edges`) takes over from `search` where backtracking would be slow, and `bulk` where a
  bound or a back-reference is tried on thousands of lines.
- `bounds` tests a number against a comparison such as `[[#<=512]]`.
- The two `python_` modules have what differs under `--dialect=python`.

Throughout, `lo` and `hi` are the ends of the range being searched, `text[lo:hi]`.
"""
