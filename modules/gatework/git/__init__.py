"""All that gatework asks of git: commands, history, the digest of the code, and changes."""
