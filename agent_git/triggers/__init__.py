"""What starts recording: git's hooks, agents' hooks and the watcher."""
