"""Finding, decoding, reading and writing files. Nothing here is specific to posts."""
