"""Carrying out a plan on a Dask cluster. The client decides what runs where; Dask carries the tasks."""
