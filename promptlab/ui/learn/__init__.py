"""The Learn tab: one file a lesson."""
