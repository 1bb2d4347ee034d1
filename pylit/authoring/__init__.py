"""The commands that help to write tests and to keep them right: `update`, `lint` and `compare`.

Each is a package here, and has a module of the same name in `cli/` that reads its arguments. They find and run tests
through a `Harness`, and learn what a test runs from its plan and what happened from its outcome.

`debug` is no command, but serves three flags of a run: `--script`, `--shell` and `--under`.
"""
