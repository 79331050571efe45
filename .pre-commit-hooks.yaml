- id: tfaudit
  name: tfaudit
  description: Refuses a commit that would shift Terraform instances, or lose their addresses.
  entry: tfaudit-pre-commit
  language: python
  args: [--fail-on, collateral]
  # Any file can be an input of a plan, and deleting one is an edit too.
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
