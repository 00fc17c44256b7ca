"""From a prompt and texts to results: the Scorer, the measurements that feed it, and what it gives back."""
