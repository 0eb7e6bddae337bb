"""Where edits come from: one file for each origin, behind `protocol.Proposer`."""
