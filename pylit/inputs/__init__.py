"""Finds the files that a test needs beside itself, and hashes them with the test.

`spelled` finds the inputs that the test's own text spells out, which are the same on every lane. They go into the
`content` hash, by which past results count as evidence. `planned` finds those that its plan names once a lane's
substitutions are made. A move between tiers takes both kinds along, and `--watch` follows both through `changes`.

`setup` takes the digests of all else that decides a verdict, with the files that `reached` finds.
"""
