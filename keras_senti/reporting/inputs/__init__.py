"""A report's options and auxiliary inputs."""
