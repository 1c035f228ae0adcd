# A GitHub Actions workflow that fails a pull request if its translator regresses.
# audits/release is the --out directory of the released system's audit, kept in the repository.
name: Translation audit
on: pull_request
jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - uses: actions/cache@v6
        with:
          path: |
            ~/.cache/huggingface
            ~/.cache/textattack-nmt
          key: detector-models
      - run: pip install -r requirements.txt  # which lists textattack-nmt
      - run: >
          nmt-attack audit --command ./translate --baseline audits/release
          --accepted audits/findings.xlsx --out audit
      - if: ${{ !cancelled() && hashFiles('audit/summary.md') != '' }}
        run: cat audit/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: audit
          path: audit
