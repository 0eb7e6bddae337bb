"""Another name for `pepe import mlqe_pe`."""

import sys

from fairseq_pepe.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["import", "mlqe_pe", *sys.argv[1:]]))
