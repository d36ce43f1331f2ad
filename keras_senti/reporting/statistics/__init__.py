"""The statistics of a report, as typed results without prose."""
