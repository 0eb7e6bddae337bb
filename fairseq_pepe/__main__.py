"""`python -m fairseq_pepe`, for where the command `pepe` is not on the PATH."""

import sys

from fairseq_pepe.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
