- id: agent-git
  name: agent-git
  description: Record which new lines coding agents wrote, as a git note on each commit.
  entry: git-agent hook pre-commit
  language: python
  stages: [pre-commit, post-commit, post-merge, post-rewrite]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0

- id: agent-git-push
  name: agent-git-push
  description: Send the notes of pushed commits to the same remote.
  entry: git-agent hook pre-push
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0
