"""From a program to one in the smaller language that a family of frameworks can express."""
