"""What `npbench serve` runs. Only `serve.py` may be imported without the extra `serve`."""
