"""Where mask states are kept: the cache, packs, and the passes that fill them."""
