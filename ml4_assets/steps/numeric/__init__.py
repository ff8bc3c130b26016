"""Steps that reshape one numeric column, or fill its gaps."""
