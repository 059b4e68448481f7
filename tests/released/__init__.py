"""What 0.1.0 offered, which every later version must still offer. See record.py."""
