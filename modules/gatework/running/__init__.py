"""Running a project's own commands somewhere other than the person's checkout."""
