"""Where mask states are kept: the cache and packs."""
