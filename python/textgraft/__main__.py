"""The textgraft command."""

import os
import signal
import sys

from . import _core


def main() -> int:
    # Python's handler would only note a Ctrl-C, to act on it after the command has finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.run_command([os.fsencode(word) for word in sys.argv])


if __name__ == "__main__":
    sys.exit(main())
