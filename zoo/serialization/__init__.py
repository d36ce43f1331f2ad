"""Model metadata and SavedModels."""
