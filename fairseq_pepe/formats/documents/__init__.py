"""Documents, one file a format. `edit` puts its text in the place of the MT."""
