"""The kinds of test, each a `Format`: RUN lines, Makefile directories, GoogleTest binaries, executables."""
