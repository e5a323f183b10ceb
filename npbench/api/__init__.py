"""What a notebook calls: the only place where running, storing and reporting meet."""
