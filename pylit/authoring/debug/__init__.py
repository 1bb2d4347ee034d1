"""Takes a test out of pylit, for `--script`, `--shell` and `--under`. Each of the three is a bash script.

`scripts` writes those scripts from a test's plan. Each starts by setting up the test's `environment`, with the
programs that `tools` writes. If the test is for the internal shell, `translate` and `words` spell its lines for bash,
and call the `functions` where the two shells differ. `under` writes the line that starts a debugger.
"""
