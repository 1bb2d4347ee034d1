"""Says how two runs of the same tests differ, for `pylit compare`.

`cli/compare.py` gets the two sides, by running the tests on two lanes or by reading two result files. `comparisons`
pairs the tests and compares their verdicts and their output, `timing` compares the time of each step, and `output`
writes the answer as text or as JSON.
"""
