"""Entities, copies and time order that the config does not declare, but the score leans on."""
