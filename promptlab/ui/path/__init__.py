"""The path for a visitor's own file: find a prompt, label rows, train, and download the predictions."""
