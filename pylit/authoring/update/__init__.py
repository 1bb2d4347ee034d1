"""Edits tests so that they accept what their tools print now, for `pylit update` and `--update-tests`.

1. `proposal` runs the tests. For each failure, `check_calls` finds the FileCheck or diff that failed and the text that
   it got, `targets` finds the file to edit, and `drafting` makes a draft: a new text for that file.
   If the file's checks are generated, `generating` makes the draft.
2. `trial` runs the tests again, with the drafts in place of the files. Steps 1 and 2 repeat until the tests pass.
3. `affected_tests` tries the drafts on the lanes and tests that the user did not ask for, to warn of what would break.
4. `writing` is the first to change a file. It runs the tests once more, and undoes an edit with which they fail.
5. `messages` prints the diff and the summary.

`cli/update.py` takes these steps for the command, and `during_run` for the flag. How a check line is fitted to a text
is up to `filecheck.update`.
"""
