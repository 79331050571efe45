# .gitlab-ci.yml, in a private project that holds your tfaudit.toml. Add a pipeline schedule, and set
# the variables TFAUDIT_SOURCE (git+https://HOST/PATH/tfaudit.git@REVISION) and GITLAB_TOKEN (masked and
# protected, with the scopes read_api and read_repository, for this project and the audited ones).
# To tell teams, copy post_digests.py beside tfaudit.toml and set the variable DIGEST_WEBHOOKS as it says.
tfaudit:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
  # Two runs at once would each add to their own copy of the history.
  resource_group: tfaudit
  variables:
    HISTORY_URL: $CI_API_V4_URL/projects/$CI_PROJECT_ID/packages/generic/tfaudit/1.0.0/audit.duckdb
  # Do not cache .tfaudit: it holds the clones, and other jobs of this project could restore them.
  script:
    - |
      git config --global "credential.$CI_SERVER_URL.helper" \
        '!f() { echo username=oauth2; echo "password=$GITLAB_TOKEN"; }; f'
    - pip install "$TFAUDIT_SOURCE"
    # The history is in audit.duckdb, kept in the package registry. Only the first night finds none.
    - |
      mkdir -p .tfaudit
      code=$(curl -sSL -o history.duckdb -w '%{http_code}' -H "JOB-TOKEN: $CI_JOB_TOKEN" "$HISTORY_URL")
      case $code in
        200) mv -f history.duckdb .tfaudit/audit.duckdb ;;
        404) ;;
        *) echo "The history could not be fetched: HTTP $code"; exit 2 ;;
      esac
    # Exit statuses 1 and 3 fail the job, but that night is recorded and must be kept.
    - |
      status=0
      tfaudit run --fail-on high --only-new || status=$?
      if [ "$status" != 2 ]; then
        curl -fsS -H "JOB-TOKEN: $CI_JOB_TOKEN" --upload-file .tfaudit/audit.duckdb "$HISTORY_URL"
        [ ! -e post_digests.py ] || python3 post_digests.py reports/owners/index.json
      fi
      exit "$status"
  artifacts:
    when: always
    paths: [reports]
