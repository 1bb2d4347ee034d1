"""Says how two runs of the same tests differ, for `pylit compare`."""
