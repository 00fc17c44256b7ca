"""Token ids, words and the encoder: the only package that imports torch and transformers."""
