"""The textgraft command."""

import os
import signal
import sys


def main() -> int:
    # Python's handler would only note a Ctrl-C, to act on it after the command has finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # OpenMP reads this as the extension loads. cli/main.c says why it is wanted.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    from . import _core

    return _core.run_command([os.fsencode(word) for word in sys.argv])


if __name__ == "__main__":
    sys.exit(main())
