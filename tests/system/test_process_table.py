"""The two ways to list processes agree."""

import subprocess

from pylit.system import process_table


def test_ps_which_macos_needs_gives_what_proc_does():
    with subprocess.Popen(["sleep", "600"], start_new_session=True) as child:
        try:
            tables = process_table.living(), process_table._from_ps()
        finally:
            child.kill()
    first, second = ([process for process in table if process.pid == child.pid] for table in tables)
    assert first == second
    assert (first[0].group, first[0].session, first[0].name) == (child.pid, child.pid, "sleep")
