"""Encoders, pooling and heads. Needs torch and transformers, but no table library."""
