"""Steps that every recipe may need: cleaning and dropping."""
