"""The optimisers, and the schedule that fits training to a time."""
