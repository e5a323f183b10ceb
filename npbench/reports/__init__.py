"""Stored rows as frames, tables and figures."""
