"""The user study: design, forms, answers and their analysis. No model is imported."""
