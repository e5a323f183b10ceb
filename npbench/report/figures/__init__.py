"""Figures at the size of a printed page. `kinds` lists them; `sheet`, `grid`, `strips` and `panels` lay them out."""
