"""A drop-in for LLVM's lit, with tiered suites whose demotions are time-boxed. Only `__all__` is public."""

__all__ = ["__version__", "main"]
__version__ = "0.1.0"


def main(builtin_parameters: dict[str, object] | None = None) -> None:
    """Runs pylit on `sys.argv`, for a script that would call `lit.main.main`.

    Configurations find the parameters in `lit_config.params`, unless `--param` or a lane overrides them. It returns if
    the run succeeds, and otherwise raises `SystemExit` with the exit code.
    """
    from pylit import cli
    from pylit.cli._launcher import run_for_script

    run_for_script(builtin_parameters, cli.main)
