# yaml-language-server: $schema=../schemas/workflow.schema.json
# The proof. Its settings, such as `prove`, are in gatework.yaml.
version: 1

gates:
  change_proven: {check: proof, when: tests_pass}   # inside checks_pass, it obeys `prove`
