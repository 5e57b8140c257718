"""The `ken` command, and `python -m ken`."""

import os
import sys

from ._binary import binary


def main() -> None:
    os.execv(binary(), ["ken", *sys.argv[1:]])


if __name__ == "__main__":
    main()
