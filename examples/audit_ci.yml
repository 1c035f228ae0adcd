# A GitHub Actions workflow that fails a pull request if its translator regresses.
# audits/release is the --out directory of the released system's audit, kept in the repository.
name: Translation audit
on: pull_request
jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: detector-models
      - run: pip install -r requirements.txt  # which lists textattack-nmt
      - run: >
          nmt-attack audit --command ./translate --baseline audits/release
          --accepted audits/accepted.txt --out audit
      - if: ${{ !cancelled() && hashFiles('audit/summary.md') != '' }}
        run: cat audit/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: audit
          path: audit
