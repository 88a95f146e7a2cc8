"""The optimizer's rules: for each a plan, a query that it must leave alone, and proof that it saves work."""
