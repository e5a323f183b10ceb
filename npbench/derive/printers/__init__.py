"""From a program to the text of a port file, with one module for each framework."""
