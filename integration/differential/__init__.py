"""Asks Skep and Apache Hive the same random questions, and reports where their answers differ."""
