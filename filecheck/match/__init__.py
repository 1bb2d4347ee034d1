"""Runs directives over an input, with no I/O: the engine, the searches under it, and the trace it leaves."""
