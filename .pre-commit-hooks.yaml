- id: gatework-audit
  name: gatework audit
  description: Refuses a commit that closes an item without its closing record, or breaks a link.
  entry: gatework audit --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"

- id: gatework-check
  name: gatework check
  description: Refuses a commit unless the project's checks pass.
  entry: gatework check
  language: system # The checks need your own environment, so gatework must be installed.
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
