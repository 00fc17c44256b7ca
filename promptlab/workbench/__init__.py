"""Tools for improving a prompt, one a file. Those that choose words or templates read only a tuning set."""
