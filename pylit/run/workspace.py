"""The directory that lasts as long as a run: the tests' temporary files, and FileCheck and its companions."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from pylit.builtins import programs
from pylit.model.options import RunOptions
from pylit.system.files import make_scratch_dir, remove_tree

_TEMP_VARIABLES = ("TMPDIR", "TMP", "TEMP", "TEMPDIR")


class Workspace(NamedTuple):
    scratch: str
    tools_dir: str
    temp_dir: str

    @classmethod
    def create(cls) -> "Workspace":
        scratch = make_scratch_dir()
        workspace = cls(scratch, os.path.join(scratch, "bin"), os.path.join(scratch, "tmp"))
        os.mkdir(workspace.tools_dir)
        os.mkdir(workspace.temp_dir)
        programs.install(workspace.tools_dir)
        return workspace

    def environment(self, env: Mapping[str, str], options: RunOptions) -> dict[str, str]:
        """A test's environment, with this directory's part in it."""
        full = dict(env)
        if "LIT_PRESERVES_TMP" not in os.environ:
            full.update(dict.fromkeys(_TEMP_VARIABLES, self.temp_dir))
        path = env.get("PATH", os.defpath)
        places = (path, self.tools_dir) if options.builtin_tools == "never" else (self.tools_dir, path)
        full["PATH"] = os.pathsep.join(places)
        return full

    def remove(self) -> None:
        remove_tree(self.scratch)
