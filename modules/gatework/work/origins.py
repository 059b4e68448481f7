"""The frontmatter keys that say where an imported item came from."""

IMPORTED_FROM = "imported_from"  # the tool, a colon, and the ID that it has there
IMPORTED_BOXES = "imported_boxes"  # a mark for each task of a tasks.md that it was made of
BACKLOG_KEYS = "backlog"  # a Backlog.md task's other keys, which would clash with an item's own
