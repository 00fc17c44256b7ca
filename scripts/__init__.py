"""Commands that write the derived files in data/."""
