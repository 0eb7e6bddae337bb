"""Each user's post-edits, and the rules counted from them."""
