"""From one post-edit to the rules that it took."""
