"""Goes from the paths that the user typed to the list of tests to run.

project.py      finds the project that a directory belongs to
settings.py     reads that project's pylit.toml
machine.py      fits it to this machine: `%{env:NAME}`, and pylit.local.toml through `local_file.py`
lanes.py        chooses its lanes, and runs their probes
discovery.py    finds the tests, through a lit configuration or else through `tree.py`
selection.py    applies the filters, the shard and `skips.py`, and puts the tests in order
"""
