# .github/workflows/tfaudit.yml, in a private repository that holds your tfaudit.toml. Whoever can
# read it can download the findings.
# Set the variable TFAUDIT_SOURCE to git+https://HOST/PATH/tfaudit.git@REVISION, and the secret
# AUDIT_TOKEN to a token that can read the repositories. To tell teams, copy post_digests.py beside
# tfaudit.toml and set the secret DIGEST_WEBHOOKS as it says.
name: tfaudit

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

# Two runs at once would each add to their own copy of the history.
concurrency: tfaudit

permissions:
  contents: read
  actions: read

jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      - name: Install tfaudit
        env:
          TFAUDIT_SOURCE: ${{ vars.TFAUDIT_SOURCE }}
        run: pip install "$TFAUDIT_SOURCE"

      # Do not cache .tfaudit: it holds the clones, and a pull request's workflow can restore a cache.
      # The history is in audit.duckdb, which comes from the newest artifact.
      - name: Restore the history
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          last=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=tfaudit-warehouse" \
            --jq '[.artifacts[] | select(.expired | not)
                   | select(.workflow_run.head_repository_id == .workflow_run.repository_id)]
                  | max_by(.created_at) | .workflow_run.id // empty')
          if [ -n "$last" ]; then
            gh run download "$last" --name tfaudit-warehouse --dir .tfaudit
          fi

      - name: Audit
        env:
          GH_TOKEN: ${{ secrets.AUDIT_TOKEN }}
          GITHUB_TOKEN: ${{ secrets.AUDIT_TOKEN }}
        run: |
          gh auth setup-git
          tfaudit run --fail-on high --only-new

      # Exit statuses 1 and 3 fail the job, but that night is recorded and must be kept.
      - if: always() && hashFiles('.tfaudit/audit.duckdb') != ''
        uses: actions/upload-artifact@v4
        with:
          name: tfaudit-warehouse
          path: .tfaudit/audit.duckdb
          include-hidden-files: true
          overwrite: true
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: tfaudit-reports
          path: reports
          overwrite: true

      - name: Tell each team its news
        if: always() && hashFiles('post_digests.py') != '' && hashFiles('reports/owners/index.json') != ''
        env:
          DIGEST_WEBHOOKS: ${{ secrets.DIGEST_WEBHOOKS }}
        run: python3 post_digests.py reports/owners/index.json
