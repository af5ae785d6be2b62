"""The classifiers and the systems that explain them, one to a file."""
