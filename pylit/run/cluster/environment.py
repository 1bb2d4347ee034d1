"""A test's environment on another machine: the caller's, but for what describes the machine itself."""

import re
from collections.abc import Mapping

# Where the worker has any variable of a family, the whole family is the worker's: two GPU masks would compound.
_FAMILIES = (
    r"\w+_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|CUDA_DEVICE_ORDER|ZE_AFFINITY_MASK",
    r"(SLURM|SLURMD|PBS|LSB|SGE|OAR|FLUX|_CONDOR)_\w+",
    r"TMPDIR|TMP|TEMP|TEMPDIR",
    r"HOSTNAME",
    r"XDG_RUNTIME_DIR",
    r"KRB5CCNAME",
)


def blended(caller: Mapping[str, str], machine: Mapping[str, str]) -> dict[str, str]:
    env = dict(caller)
    for family in map(re.compile, _FAMILIES):
        if own := {name: value for name, value in machine.items() if family.fullmatch(name)}:
            env = {name: value for name, value in env.items() if not family.fullmatch(name)} | own
    return env
