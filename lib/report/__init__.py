"""Run the notebooks and build the pages."""
