"""What the ``xytopo`` and ``xytopo-gan`` commands share. Imports no numerical library."""

import atexit
import gc
import logging
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, TypeVar

import click

from xytopo.core.errors import ClusterError, InputError, WriteError
from xytopo.core.resources import prepare_for_ulimits, ulimit_hint
from xytopo.core.text import Terminal, printable

Command = TypeVar("Command", bound=Callable[..., Any])

#: Exit statuses. Python and click would give 1, which ``--check`` keeps for "different".
BAD_INPUT, FAILED, STOPPED = 2, 4, 130


class Commands(click.Group):
    """A group of commands whose exit status can be trusted, and whose printing cannot fail."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Run as the whole process."""
        # Imports make many objects that live to the end. Searching them for cycles, on the way
        # and at exit, would take a tenth of a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        return super().__call__(*arguments, **keywords)

    def main(self, *arguments: Any, **keywords: Any) -> Any:
        output = Terminal(sys.stdout)
        with redirect_stdout(output), redirect_stderr(Terminal(sys.stderr)):
            try:
                # Without color, click would drop escape sequences before they are spelt out.
                return super().main(*arguments, color=True, **keywords)
            except SystemExit as ending:
                if output.error:  # a verdict of "different" still stands, but 0 means "all done"
                    cause = f"cannot write to standard output: {output.error.strerror}"
                    _fail(ending.code or FAILED, cause)
                raise

    def invoke(self, ctx: click.Context) -> Any:
        try:
            prepare_for_ulimits()
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except (ClusterError, WriteError) as error:
            _fail(FAILED, error)
        except InputError as error:
            _fail(BAD_INPUT, error)
        except MemoryError as error:
            _fail(FAILED, f"out of memory{ulimit_hint()}. {error}")
        except KeyboardInterrupt:
            click.echo("\nStopped.", err=True)
            sys.exit(STOPPED)
        except Exception:
            traceback.print_exc()
            _fail(FAILED, f"xytopo failed unexpectedly, for the reason above{ulimit_hint()}")


def say(line: str) -> None:
    """Print one line, also if a name in it holds a line break."""
    click.echo(printable(line))


def _fail(status: int | str, cause: object) -> None:
    click.echo(f"Error: {printable(cause)}", err=True)
    sys.exit(status)


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """One decorator that adds several options, in this order."""

    def decorate(command: Command) -> Command:
        for add in reversed(options):
            command = add(command)
        return command

    return decorate


class _OutputFile(click.Path):
    """Refuses what ``Path`` would silently turn into the name of a file."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if str(value).endswith(("/", os.sep)):
            self.fail(f"{value!r} is a folder: add the name of a file", param, ctx)
        if value == "-":
            self.fail("standard output holds the summary: name a file", param, ctx)
        return super().convert(value, param, ctx)


#: The type of any option that names a file to write.
OUTPUT_FILE = _OutputFile(dir_okay=False, path_type=Path)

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
    # It would log a lost scheduler as pages of tracebacks, beside the one line that says so.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        return click.get_current_context().with_resource(Client(scheduler, timeout=10))
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}") from error
