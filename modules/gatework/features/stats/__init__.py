"""`gatework stats`: milestones, time in each node, closes each week, and refused closes."""
