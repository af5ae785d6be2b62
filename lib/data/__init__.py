"""Get corpora, read them, and cut their documents into units."""
