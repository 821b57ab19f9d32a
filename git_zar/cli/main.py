"""The entry point, and the one place where an error becomes an exit code."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

# A command runs for a moment and makes many objects but few cycles, so collecting only costs.
gc.disable()

import click  # noqa: E402

from git_zar.cli.root import root  # noqa: E402
from git_zar.cli.session import Session  # noqa: E402
from git_zar.errors import Diagnostic, ZarError, fault  # noqa: E402

INTERRUPTED = 130


def _attempt(session: Session, arguments: list[str]) -> list[Diagnostic]:
    try:
        root.main(
            arguments,
            "git zar",
            "_GIT_ZAR_COMPLETE",
            standalone_mode=False,
            obj=session,
            windows_expand_args=False,
        )
    except ZarError as error:
        return error.diagnostics
    except click.UsageError as error:
        session.json |= "--json" in arguments  # parsing may have stopped before it
        command = error.ctx.command_path if error.ctx else "git zar"
        return [fault("arguments", error.format_message(), f"See `{command} -h`.")]
    except OSError as error:
        path = os.fsdecode(error.filename2 or error.filename or "")
        message = f"{path}: {error.strerror}." if path else f"{error.strerror or error}."
        return [fault("io", message, "Check the path, its permissions and the free space.", path)]
    except click.Abort:
        raise
    except Exception as error:
        if os.environ.get("GIT_ZAR_DEBUG"):
            raise
        hint = "Run `git zar check`; GIT_ZAR_DEBUG=1 shows where it happened."
        return [fault("internal", f"Unexpected {type(error).__name__}: {error}.", hint)]
    return []


def main(arguments: Sequence[str]) -> int:
    session = Session(list(arguments))
    try:
        return session.close(_attempt(session, list(arguments)))
    except (click.Abort, KeyboardInterrupt):
        session.close([fault("interrupted", "Interrupted.", "A write is either whole or absent.")])
        return INTERRUPTED


def run() -> NoReturn:
    sys.set_int_max_str_digits(0)  # exact variances are long; `numbers.exact` bounds the input
    code = main(sys.argv[1:])
    gc.freeze()  # spares the interpreter a last collection on its way out
    sys.exit(code)
