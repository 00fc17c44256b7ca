"""From a prompt and texts to results: the Scorer, the plans that feed it, and what it gives back."""
