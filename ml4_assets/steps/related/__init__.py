"""Steps that read other tables, as those stood before each row's time."""
