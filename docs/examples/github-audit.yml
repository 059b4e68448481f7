# Copy to .github/workflows/gatework.yml, fill in GATEWORK_SOURCE, and make the job a required check.
name: gatework
on: pull_request

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    env:
      # gatework is not on PyPI. Give the git URL that you install it from, and a tag or commit.
      GATEWORK_SOURCE: git+https://github.com/OWNER/gatework@REVISION
      BASE: origin/${{ github.base_ref }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The audit and the checks need the merge base.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install
        run: python -m pip install "$GATEWORK_SOURCE"
      - name: Audit
        run: gatework audit --since "$BASE" --github
      # Add the steps that install what your checks need here.
      - name: Check
        if: ${{ !cancelled() }}
        run: gatework check --since "$BASE"
      - name: Report
        if: ${{ !cancelled() }}
        run: gatework report --since "$BASE" >> "$GITHUB_STEP_SUMMARY"
