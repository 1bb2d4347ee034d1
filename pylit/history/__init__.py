"""The history: the results of past runs, kept in an SQLite file in each project's state directory.

`recorder` writes results as a run goes. Three modules read them back: `timings` to put the next run's tests in order,
`past_results` as evidence for moving a test between tiers, and `summary` for `pylit history`. All of them open the
file through `database`.

The history is only a cache. Whatever is lost can be made again by running the tests.
"""
