"""Charts, files, code snippets and number formats. They take plain arrays and frames, so results can call them."""
