"""Tools for writing tests and keeping them true: update, lint and compare."""
