"""Another name for `pepe import escape`."""

import sys

from fairseq_pepe.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["import", "escape", *sys.argv[1:]]))
