# The same checks as CI, from the same .venv.
repos:
  - repo: local
    hooks:
      - id: check
        name: ruff and mypy
        entry: python3 run.py check
        language: system
        types: [python]
        pass_filenames: false
