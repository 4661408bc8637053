"""The `pourback` command."""

import signal
import sys

from . import _pourback


def main() -> None:
    # Python's own handler would wait for the command to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_pourback.main(["pourback", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
