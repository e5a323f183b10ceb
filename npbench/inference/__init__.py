"""What a suite imports to add a backend for models. The rest of running models is in `npbench.models`."""
