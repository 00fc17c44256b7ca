"""A page made of parts, and the loop that answers its requests. It knows nothing of prompts."""
