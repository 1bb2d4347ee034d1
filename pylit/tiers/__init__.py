"""Tiers and time boxes: the work behind `pylit status`, `demote`, `promote`, `extend` and `adopt`.

A tier is a directory of tests. A test that is demoted to a lower one gets a time box, which is a file beside it that
says when it is due back. It is promoted again once there is evidence that it passes. The modules, in reading order:

    what there is      `timebox`, `inventory`, `build_tree`, `references`
    the rules          `evidence`, `policy`; both are pure
    changing files     `moves` makes a set of `file_changes`, and `journal` applies all of them or none
    promote            `promotion`, `gathering`, `promotion_messages`
    status and adopt   `status`, `adoption`
    without moving     `switched_off`, `marker_adoption` and `marker_placement` for `TIMEBOX:` lines, `skip_entry`
                       for `pylit skip`, and `extension` for a later day in either
    after a test run   `notices`, `reminders`, `switching_on`
"""
