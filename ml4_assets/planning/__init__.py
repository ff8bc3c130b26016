"""Decide everything about features once: roles, selection, mining, and the recipe."""
