"""Loading models, and scoring posts with them."""
