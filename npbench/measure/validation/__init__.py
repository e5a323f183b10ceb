"""Whether a port's outputs are the reference's."""
