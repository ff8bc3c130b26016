"""Tables in databases. `database` is the source, and an `engine` speaks to one kind of database."""
