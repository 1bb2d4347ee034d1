"""Helpers that know nothing about tests, for all the layers above.

They cover processes and pipes, files and locks, git, terminals and dates, and the reading of TOML and of grammars.
"""
