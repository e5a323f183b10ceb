"""Recording spans inside a worker, with the standard library alone. `npbench.tracing` exports them."""
