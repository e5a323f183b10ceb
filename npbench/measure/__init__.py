"""Planning a run and carrying it out in worker processes. The parent never imports a framework."""
