"""The parts of SciPy that people call in their kernels. What a recipe here refuses stays in SciPy."""
