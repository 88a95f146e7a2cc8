//! Runs a stage graph: tasks, shuffle, memory and counters.
