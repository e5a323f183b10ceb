"""DaCe: ports are `dace.program`s, built once into shared libraries."""
