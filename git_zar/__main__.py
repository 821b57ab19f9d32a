"""The entry point."""

import gc
import sys


def run() -> None:
    # A command runs for a moment and makes many objects but few cycles, so collecting only costs.
    gc.disable()
    from git_zar.cli.main import main

    code = main(sys.argv[1:])
    gc.freeze()  # spares the interpreter a last collection on its way out
    sys.exit(code)


if __name__ == "__main__":
    run()
