# Each week, promotes the tests that are due and pass, in a pull request, and fails if a time box is overdue.
# Copy it to .github/workflows/, and change the lines that are marked. In the repository's settings, allow
# GitHub Actions to create pull requests.
name: Time boxes

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

env:
  PYLIT_SOURCE: ./third_party/pylit # change: a path or a git+https address that pip can install pylit from

jobs:
  promote:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false # the tests have no need of a token that can push
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: pip install "$PYLIT_SOURCE" # change: also install or build every lane's toolchain
      - name: Promote
        # Exit code 1 is a test that is not ready. Workflow commands are off while the tests' output is printed.
        run: |
          token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
          echo "::stop-commands::$token"
          status=0
          pylit promote --due >"$RUNNER_TEMP/promote.txt" 2>&1 || status=$?
          cat "$RUNNER_TEMP/promote.txt"
          printf '\n::%s::\n' "$token"
          [ "$status" -le 1 ]
      - name: Open a pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git diff --cached --quiet && exit 0
          branch=promote-due-tests
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git commit --quiet --message "Promote the tests that are due"
          gh auth setup-git
          git push --force origin "HEAD:refs/heads/$branch"
          if [ -z "$(gh pr list --head "$branch" --json number --jq '.[].number')" ]; then
            tail -n 200 "$RUNNER_TEMP/promote.txt" | sed 's/^/    /' |
              gh pr create --head "$branch" --title "Promote the tests that are due" --body-file -
          fi
      - name: Check
        if: ${{ !cancelled() }}
        # The promotions count only once their pull request is merged, so this goes back to the commit without them.
        run: |
          git checkout --quiet --force --detach "$GITHUB_SHA"
          pylit status --check
