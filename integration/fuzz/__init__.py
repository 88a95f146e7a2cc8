"""Fuzzes the parsers that Skep has written itself."""
