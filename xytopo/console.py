"""What the ``xytopo`` and ``xytopo-gan`` commands share. Imports no numerical library."""

import atexit
import gc
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from xytopo.core.errors import InputError

Command = TypeVar("Command", bound=Callable[..., Any])


class BadInput(click.ClickException):
    """One line on standard error, and exit status 2."""

    exit_code = 2


class Commands(click.Group):
    """A group of commands in which bad input is a message, not a traceback."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Run as the whole process."""
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
        # Imports make many objects that live to the end. Searching them for cycles, on the way
        # and at exit, would take a tenth of a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        return super().__call__(*arguments, **keywords)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise BadInput(str(error)) from error
        except KeyboardInterrupt:
            # click's own status for Ctrl-C is 1, which ``--check`` keeps for "different".
            click.echo("\nStopped.", err=True)
            ctx.exit(130)


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """One decorator that adds several options, in this order."""

    def decorate(command: Command) -> Command:
        for add in reversed(options):
            command = add(command)
        return command

    return decorate


force_option = click.option("--force", is_flag=True, help="Overwrite the output if it exists.")
workers_option = click.option(
    "--workers", type=click.IntRange(min=1), help="Threads to use.  [default: every core]"
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Work on this Dask cluster instead of on threads."
)


def choose_workers(workers: int | None, scheduler: str | None) -> Any:
    """The library's ``workers=`` for the two options. A client closes with the command."""
    if scheduler is None:
        return workers
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask: install xytopo's 'dask' extra") from error
    try:
        return click.get_current_context().with_resource(Client(scheduler, timeout=10))
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}") from error
