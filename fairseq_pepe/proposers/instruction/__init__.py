"""An instruction model as a proposer: what it is asked, the calls, and what its answers become."""
