"""Fits tests to what their tools print now.

`proposal` runs the tests, has FileCheck draft an edit for each check that fails, and runs them again on the drafts
(`trial`) until they pass. No file changes until `writing`, which proves the real files once more.
"""
