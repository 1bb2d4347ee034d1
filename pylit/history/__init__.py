"""Past results, in SQLite. It is only a cache: a rerun makes again whatever is lost."""
