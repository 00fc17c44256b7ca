"""What promptlab runs on: the Hugging Face Hub, folders and cores."""
