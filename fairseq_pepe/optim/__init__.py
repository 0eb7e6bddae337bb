"""The schedule that fits training to a time."""
