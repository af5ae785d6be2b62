"""Highlighted text, tables, sentences and figures for the notebooks."""
