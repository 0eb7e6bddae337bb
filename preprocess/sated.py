"""Another name for `pepe import sated`."""

import sys

from fairseq_pepe.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["import", "sated", *sys.argv[1:]]))
