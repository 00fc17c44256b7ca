"""The tools under the confusion matrix, one a file."""
