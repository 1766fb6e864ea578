"""Variants of texts: made once, stored raw, and judged when they are read."""
