"""The `gpuentropy` command.

Each subcommand is a module here with `add_arguments(parser)` and `run(arguments) -> int`. The
first line of its docstring is its summary, and the rest ends its help. It keeps heavy imports
inside `run`, so that help is quick.
"""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import NoReturn

from .. import __version__

COMMANDS = ("bench", "demo", "extract", "features", "info", "monitor", "plot")

EXAMPLES = """\
examples:
  gpuentropy demo
  gpuentropy info motor.mat
  gpuentropy extract recordings/ --window 2048 --feature rcmse:r=0.15 -o features.parquet
  gpuentropy plot features.parquet
"""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. Without `argv`, it is the process's command."""
    if argv is None:  # a last search of Numba's objects for garbage would take a tenth of a second
        atexit.register(gc.freeze)
    parser = _parser()
    arguments = parser.parse_args(argv)
    if arguments.command is None:
        parser.print_help()
        return 0
    try:
        status = import_module(f".{arguments.command}", __name__).run(arguments)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # as in `| head`; Python would complain when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt as interrupt:
        _complain(arguments.command, "interrupted", interrupt)
        return 130
    except (ValueError, TypeError, OSError, ImportError, MemoryError, RuntimeError) as error:
        _complain(arguments.command, str(error) or type(error).__name__, error)
        return 1


def _complain(command: str, message: str, error: BaseException) -> None:
    line = "; ".join([*message.splitlines(), *getattr(error, "__notes__", [])])
    print(f"gpuentropy {command}: {line}", file=sys.stderr)


@cache
def _parser() -> Parser:
    layout = argparse.RawDescriptionHelpFormatter
    parser = Parser(
        prog="gpuentropy",
        description="Exact, fast entropy features for time series.",
        epilog=EXAMPLES,
        formatter_class=layout,
    )
    parser.add_argument("--version", action="version", version=f"gpuentropy {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f".{name}", __name__)
        summary, _, rest = (module.__doc__ or "").partition("\n")
        module.add_arguments(
            commands.add_parser(
                name, help=summary, description=summary, epilog=rest, formatter_class=layout
            )
        )
    return parser
