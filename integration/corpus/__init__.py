"""Runs an outside corpus of Hive test cases against Skep."""
