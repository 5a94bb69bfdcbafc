"""Odds ratios, intervals and tests, from a fit of their own without λ. Start with table.py."""
