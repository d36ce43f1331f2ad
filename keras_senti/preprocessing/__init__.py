"""Which posts count: loading, filters, deduplication, post types, redaction and tokenization."""
