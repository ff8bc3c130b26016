"""Label-free summaries of the other rows in a group."""
