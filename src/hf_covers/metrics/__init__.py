"""Measures of covers. Where there is a reference, it comes before the estimate."""
