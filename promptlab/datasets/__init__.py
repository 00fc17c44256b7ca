"""Tasks, users' files, and their texts in the fixed order."""
