"""Files and typed values in."""
