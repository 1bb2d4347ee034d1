"""The values and protocols that every layer shares. Nothing here does I/O.

Read them in the order in which a run uses them: `project` (what pylit.toml says), `options` (what the user asked for),
`test` (a test and its format), `plan` (what the test will run), `outcome` (what happened) and `events` (what the
reports are told).
"""
