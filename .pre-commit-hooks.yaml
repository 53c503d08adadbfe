- id: mulligan
  name: mulligan check
  description: Refuse a commit that skips, weakens or games its tests, or loosens the checks around them.
  entry: mulligan check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
