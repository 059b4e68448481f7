"""The YAML files: loading, validation and the values they define."""
