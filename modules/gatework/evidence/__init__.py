"""What gates rely on: the ledger, requests, the code's digest, changes and closing records."""
