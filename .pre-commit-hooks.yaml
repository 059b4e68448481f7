- id: gatework-audit
  name: gatework audit
  description: Refuses a commit that closes an item without its closing record, or breaks a link.
  entry: gatework audit --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
