"""A run's folder, a notebook's view of it, what reruns, and the pages."""
