# .gitlab-ci.yml, in a project of Terraform. Set the variables TFAUDIT_SOURCE
# (git+https://HOST/PATH/tfaudit.git@REVISION) and COMMENT_TOKEN: a masked project access token with
# the role Reporter and the scope api, since a job's own token cannot comment.
# A line "tfaudit-accept: aws_subnet.private" in the merge request's description accepts a shift.
# Retry the job after adding one.
tfaudit-gate:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  resource_group: tfaudit-gate-$CI_MERGE_REQUEST_IID
  variables:
    GIT_DEPTH: "0"
    # To judge the real plan of one root module, name its folder here, and have an earlier job pass
    # on `terraform show -json` of it as plan.json. That file holds secrets: set artifacts:access
    # to none.
    PLAN_ROOT: ""
  before_script:
    - apt-get update -qq && apt-get install -qq jq
    - pip install "$TFAUDIT_SOURCE"
  script:
    - |
      api() { curl -fsS -H "PRIVATE-TOKEN: $COMMENT_TOKEN" "$@"; }
      request="$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID"
      # From the API, since CI_MERGE_REQUEST_DESCRIPTION is cut short, and a retry does not renew it.
      description=$(api "$request" | jq -r '.description // ""')
      options=(--fail-on collateral --fail-on high --fetch-modules)
      [ -z "$PLAN_ROOT" ] || options+=(--root "$PLAN_ROOT" --plan plan.json)
      while IFS= read -r pattern; do
        options+=("--accept=$pattern")
      done < <(tr -d '\r`' <<< "$description" | sed -n 's/^ *tfaudit-accept: *\([^ ]\)/\1/p')
    # The first variable is set only where HEAD is the result of the merge.
    - |
      base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
      status=0
      plan=$(tfaudit diff "$base" HEAD --repo . --format markdown "${options[@]}") || status=$?
    - |
      comment=$(mktemp)
      printf '<!-- tfaudit -->\n%s\n' "${plan:-tfaudit could not judge this commit. See the log.}" | tee "$comment"
      bot=$(api "$CI_API_V4_URL/user" | jq .id)
      id=$(api "$request/notes?sort=asc&per_page=100" | jq --argjson bot "$bot" \
        'first(.[] | select(.author.id == $bot and (.body | startswith("<!-- tfaudit -->"))) | .id)')
      if [ -n "$id" ]; then
        api -o /dev/null -X PUT "$request/notes/$id" --data-urlencode "body@$comment"
      else
        api -o /dev/null -X POST "$request/notes" --data-urlencode "body@$comment"
      fi
      exit "$status"
