name: Agent blame notes
description: Keep line attribution when a pull request is squashed, rebased or merged.
inputs:
  token:
    description: Needs `contents` write and `pull-requests` read.
    default: ${{ github.token }}
  summary:
    description: Add a report on the merged lines to the job summary.
    default: "true"
runs:
  using: composite
  steps:
    # The branch that was merged into. Nothing in it, or in the pull request, is run.
    - uses: actions/checkout@v4
      with:
        ref: ${{ github.event.pull_request.base.ref || github.sha }}
        fetch-depth: 0
        token: ${{ inputs.token }}
        path: .agent-git-clone
    - uses: actions/setup-python@v5
      id: python
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install git-agent-blame
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv agent-git
        agent-git/bin/pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Note what landed
      shell: bash
      working-directory: .agent-git-clone
      # The event's values reach the script as variables, never as part of its text.
      env:
        GH_TOKEN: ${{ inputs.token }}
        BEFORE: ${{ github.event.before }}
        AFTER: ${{ github.event.pull_request.merge_commit_sha || github.sha }}
        SUMMARY: ${{ inputs.summary }}
        GIT_COMMITTER_NAME: github-actions[bot]
        GIT_COMMITTER_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com
      run: |
        # A merge queue can land several pull requests in one push.
        commits=$(git rev-list --first-parent --reverse -n 100 "${BEFORE:-$AFTER^}..$AFTER" -- 2>/dev/null) || commits=$AFTER
        for commit in $commits; do
          COMMIT=$commit gh api "repos/$GITHUB_REPOSITORY/commits/$commit/pulls" --jq '
            .[] | select(.merged_at and .merge_commit_sha == env.COMMIT)
            | [.number, if .head.repo.id == .base.repo.id then "" else .head.repo.clone_url end] | @tsv' |
          while read -r number fork; do
            options=(--head "refs/pull/$number/head" --fork "$fork")
            if [ "$SUMMARY" = true ]; then options+=(--summary "$GITHUB_STEP_SUMMARY"); fi
            "$RUNNER_TEMP/agent-git/bin/git-agent" landed "$commit" "${options[@]}" </dev/null
          done
        done
