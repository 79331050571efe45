# .github/workflows/tfaudit-gate.yml, in a repository of Terraform. Set the variable TFAUDIT_SOURCE
# to git+https://HOST/PATH/tfaudit.git@REVISION.
# A line "tfaudit-accept: aws_subnet.private" in the pull request's description accepts a shift.
name: tfaudit gate

on:
  pull_request:
    types: [opened, synchronize, reopened, edited]

concurrency:
  group: tfaudit-gate-${{ github.event.pull_request.number }}
  cancel-in-progress: true

permissions:
  contents: read
  pull-requests: write

env:
  # To judge the real plan of one root module, name its folder here, and add the step that gives
  # this job your cloud credentials.
  PLAN_ROOT: ""

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      # HEAD is the pull request merged into its base, and HEAD^ is that base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install tfaudit
        env:
          TFAUDIT_SOURCE: ${{ vars.TFAUDIT_SOURCE }}
        run: pip install "$TFAUDIT_SOURCE"

      - if: env.PLAN_ROOT != ''
        uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      # A plan holds secrets in plain text: do not upload it.
      - name: Plan
        if: env.PLAN_ROOT != ''
        run: |
          terraform -chdir="$PLAN_ROOT" init -input=false
          terraform -chdir="$PLAN_ROOT" plan -input=false -out="$RUNNER_TEMP/plan"
          terraform -chdir="$PLAN_ROOT" show -json "$RUNNER_TEMP/plan" > "$RUNNER_TEMP/plan.json"

      - name: Gate
        env:
          # Through the environment, so that the description is never part of the script.
          DESCRIPTION: ${{ github.event.pull_request.body }}
        run: |
          options=(--fail-on collateral --fail-on high --fetch-modules)
          [ -z "$PLAN_ROOT" ] || options+=(--root "$PLAN_ROOT" --plan "$RUNNER_TEMP/plan.json")
          while IFS= read -r pattern; do
            options+=("--accept=$pattern")
          done < <(tr -d '\r`' <<< "$DESCRIPTION" | sed -n 's/^ *tfaudit-accept: *\([^ ]\)/\1/p')
          tfaudit diff HEAD^ HEAD --repo . --format markdown "${options[@]}" > "$RUNNER_TEMP/plan.md"

      # Pull requests from forks and from Dependabot may not comment. They have the job's summary.
      - name: Comment
        if: ${{ !cancelled() }}
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          cd "$RUNNER_TEMP"
          [ -s plan.md ] || echo "tfaudit could not judge this commit. See the job's log." > plan.md
          { echo '<!-- tfaudit -->'; cat plan.md; } | tee -a "$GITHUB_STEP_SUMMARY" > comment.md
          api="repos/$GITHUB_REPOSITORY/issues"
          id=$(gh api --paginate "$api/$NUMBER/comments" --jq '.[]
            | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- tfaudit -->")))
            | .id' | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$api/comments/$id" --field body=@comment.md
          else
            gh api --silent --method POST "$api/$NUMBER/comments" --field body=@comment.md
          fi
