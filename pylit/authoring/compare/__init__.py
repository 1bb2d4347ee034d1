"""Says how two runs of the same tests differ, for `pylit compare`.

`cli/compare.py` gets the two sides, by running the tests on two lanes or by reading two result files. Then:

- `comparisons` pairs the tests and compares their verdicts and their output, less the `noise` that the user names.
- Under --functions, `functions` finds the functions in that output and pairs them. `assembly`, `ir` and `dumps`
  take out of each body what is not code.
- `timing` compares the time of each step.
- `output` writes the answer as text or as JSON, and `hunks` shows a change that repeats only once.
"""
