"""Topic modeling: clustering posts, and describing the clusters."""
