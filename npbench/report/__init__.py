"""Cells as tables, figures and a page."""
