"""What every part of this page shares: the Workspace, how it is stored, and a Visit."""
