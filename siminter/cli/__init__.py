"""The `siminter` command. Commands import their workflow when called, so `--help` is instant."""

import gc
import importlib
import logging
import pkgutil
import signal
import sys

import typer

from siminter.cli import commands
from siminter.cli.ticker import ticking
from siminter.core.collector import patient_collector
from siminter.core.errors import InputError, SimInterError
from siminter.core.progress import log


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because a live display redirects it.
        print(self.format(record), file=sys.stderr)


def build() -> typer.Typer:
    app = typer.Typer(
        help="Evaluate conversational recommenders with simulated users.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,  # they can print local variables, keys among them
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)
    for module in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{module.name}").command
        name = module.name.replace("_", "-")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    # A scheduler's polite kill is as good as Ctrl-C, which a background job starts out ignoring.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    log.addHandler(_Stderr())
    log.setLevel(logging.INFO)
    try:
        with patient_collector(), ticking():
            build()(prog_name="siminter")
    except SystemExit as exit:
        if exit.code != 130:  # typer's code for Ctrl-C
            raise
        sys.exit("Interrupted. A run or training resumes when you give the same command again.")
    except SimInterError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        gc.freeze()  # or Python spends seconds on a large data set's records as it exits
