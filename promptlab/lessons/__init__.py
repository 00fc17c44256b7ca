"""What the Learn tab computes. Nothing here knows of the page."""
