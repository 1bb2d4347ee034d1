"""Reads what a test file says, and turns its RUN lines into the text that the shell parses.

`formats/run_lines.py` takes a test through these modules, in this order:

1. `scan` finds the lines that hold a keyword such as `RUN:`.
2. `directives` joins and checks those lines, and gives a `Script`.
3. `eligibility` decides whether the test runs here and whether it is expected to fail, with the help of `conditions`.
4. `substitution` expands the RUN lines. `defaults` has `%s`, `%t` and the like, and `protect` keeps a path one word.

`markers` reads `TIMEBOX:` lines and `variables` expands `%{env:NAME}`; a plain run needs neither.

This code runs for every line of every test, so it avoids needless calls and imports.
"""
