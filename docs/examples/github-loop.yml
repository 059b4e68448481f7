# Copy to .github/workflows/gatework-loop.yml, fill in GATEWORK_SOURCE, and add the secret.
# In config/gatework.yaml, set team.reserve to true, and allow the agent's tools in loop.arguments.
# The agents can use the job's token, so protect your main branch.
name: gatework loop
on:
  schedule:
    - cron: "0 1 * * *"
  workflow_dispatch:

permissions:
  contents: write # For gatework/loop, the branches of parked items, and the reservations.

concurrency: gatework-loop

jobs:
  work:
    runs-on: ubuntu-latest
    timeout-minutes: 330
    strategy:
      fail-fast: false # A parked item fails its job, and must not end the others.
      matrix:
        worker: [1, 2]
    env:
      # gatework is not on PyPI. Give the git URL that you install it from, and a tag or commit.
      GATEWORK_SOURCE: git+https://github.com/OWNER/gatework@REVISION
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # Merging needs the history.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install
        run: |
          python -m pip install "$GATEWORK_SOURCE"
          npm install --global @anthropic-ai/claude-code
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
      # Add the steps that install what your test_command needs here.
      - name: Work
        shell: bash
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        # It is interrupted well before the job's limit, so that it can push unfinished work.
        run: timeout 5h gatework loop --push --max-cost 20 | tee "$GITHUB_STEP_SUMMARY"
      - name: Keep the logs # They hold what the tests and the agents printed. In a public repository, leave this out.
        if: ${{ always() }}
        uses: actions/upload-artifact@v4
        with:
          name: loop-logs-${{ matrix.worker }}
          path: .gatework/loop/
          include-hidden-files: true
