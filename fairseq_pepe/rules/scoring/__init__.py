"""How likely the user is to keep each edit that the rules would make."""
