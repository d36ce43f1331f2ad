"""Aspect lexicons, and files labelled by aspect."""
