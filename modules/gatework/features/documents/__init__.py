"""Documents that runs write, and what is known about each."""
