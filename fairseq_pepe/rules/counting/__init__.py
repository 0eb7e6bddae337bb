"""How often a user took each rule where they could have."""
