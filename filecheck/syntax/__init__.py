"""Parses a check file into the `Checks` that `filecheck.match` runs.

From the top down:

- `checkfile` reads a whole file, and `defines` the variables given with `-D`.
- `directives` finds each `CHECK:` line, and `pattern` splits the rest of that line into pieces.
- `template` reads the common, simple patterns more cheaply, and `next_lines` a run of `CHECK-NEXT:` lines at once.
- `regex` and `brackets` compile a `{{regex}}` into `instructions`; `python_dialect` translates one for Python's `re`.
- `numeric`, `expression` and `formats` parse a `[[#...]]` block, and `names` keeps track of variable names.
- `source` has what they all share: the options, the errors, and helpers for bytes.

All text is bytes, as it is in LLVM. Error messages are LLVM's, word for word; the hints are our own.
"""
