"""Measures of classification, agreement with people and faithfulness. No model is imported."""
