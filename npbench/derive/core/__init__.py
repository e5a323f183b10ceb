"""The program that the reader makes and the lowerings take, and what all of them need to know about it."""
