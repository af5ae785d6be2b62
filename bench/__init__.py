"""Speed, measured side by side with the usual alternatives. Run it with `make bench`."""
