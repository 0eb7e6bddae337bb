"""Tables: rows under a header. `edit` adds columns to them."""
