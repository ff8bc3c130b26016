"""Steps that look back on an entity's earlier rows."""
