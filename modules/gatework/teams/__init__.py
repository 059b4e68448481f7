"""Working with others: IDs and claims across clones, merging, renumbering and the audit."""
