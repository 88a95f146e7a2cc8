"""Benchmarks. Each is a module to run from `integration/`, with SKEP_BIN naming a release build."""
