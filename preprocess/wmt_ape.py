"""Another name for `pepe import wmt_ape`."""

import sys

from fairseq_pepe.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["import", "wmt_ape", *sys.argv[1:]]))
