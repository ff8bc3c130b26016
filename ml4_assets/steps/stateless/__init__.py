"""Parsers that take one raw value apart."""
