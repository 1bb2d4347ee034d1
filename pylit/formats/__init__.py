"""The kinds of test. Each is a `Format` (see `model/test.py`), and no code outside this package tells them apart.

`run_lines` is a file with `RUN:` lines, and `makefile` is a directory with a Makefile. Both are listed in `registry`,
and get their usual answers from `base`. A lit suite may have a format of its own, whose tests are described by
`suite_defined`. `google_test` and `executable` do the running for two of the formats that lit comes with.
"""
