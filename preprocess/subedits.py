"""Another name for `pepe import subedits`."""

import sys

from fairseq_pepe.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["import", "subedits", *sys.argv[1:]]))
