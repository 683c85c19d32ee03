# Copy into .gitlab-ci.yml, with `spec` at the very top. It needs these CI/CD variables, the first two
# masked. Clear "Protect variable" on all four, or a merge request's pipeline does not get them.
#   ANTHROPIC_API_KEY
#   GITLAB_TOKEN       a project's or a bot account's token with the `api` scope and the Developer role
#   REVIEW_SOURCE_URL  the git URL to install from
#   REVIEW_COMMIT      the commit to install
spec:
  inputs:
    review_number:
      description: The merge request to review, in a pipeline on the default branch
      default: ""
      regex: ^[0-9]*$
---
review:
  image: rust:1.95
  timeout: 30 minutes
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
      variables:
        REVIEW_NUMBER: $CI_MERGE_REQUEST_IID
    # For a fork, run a pipeline on the default branch with the input review_number. A fork's
    # own pipeline, run in this project, could read the variables.
    - if: $REVIEW_NUMBER =~ /^[0-9]+$/ && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    REVIEW_NUMBER: "$[[ inputs.review_number ]]"
    GIT_DEPTH: "0"
    # The merge request is read from git's objects, and never run.
    GIT_CHECKOUT: "false"
  # Two jobs at once could both post the same comment.
  resource_group: review-$REVIEW_NUMBER
  cache:
    - key: git-review-program-$REVIEW_COMMIT
      paths: [.git/review-program/]
      when: always
    - key: git-review-mr-$REVIEW_NUMBER
      paths: [.git/git-review/]
      when: always
  script:
    - |
      for name in ANTHROPIC_API_KEY GITLAB_TOKEN REVIEW_SOURCE_URL REVIEW_COMMIT; do
        printenv "$name" >/dev/null || { echo "$name is missing or protected: see Settings > CI/CD > Variables"; exit 2; }
      done
    - export CARGO_INSTALL_ROOT="$PWD/.git/review-program" PATH="$PWD/.git/review-program/bin:$PATH"
    - test -x "$CARGO_INSTALL_ROOT/bin/git-review" || (cd / && env -u ANTHROPIC_API_KEY -u GITLAB_TOKEN cargo install --locked --git "$REVIEW_SOURCE_URL" --rev "$REVIEW_COMMIT" git-review)
    - git review --provider anthropic --pr "$REVIEW_NUMBER" --post --format gitlab --output code-quality.json
  artifacts:
    when: always
    reports:
      codequality: code-quality.json
