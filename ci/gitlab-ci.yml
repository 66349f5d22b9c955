# Copy this into .gitlab-ci.yml. The image needs flakecov and your project's tools.
.flakecov:
  image: $CI_REGISTRY_IMAGE/build-tools
  variables:
    GIT_DEPTH: "100"
  script:
    - flakecov run --junit .flakecov/junit.xml --markdown .flakecov/summary.md
  cache:
    key: flakecov-store
    paths: [.flakecov/history.db]
    unprotect: true  # lets merge requests read what the default branch recorded
    when: always
  artifacts:
    when: always
    paths: [.flakecov/summary.md]
    reports:
      junit: .flakecov/junit.xml

record:
  extends: .flakecov
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: flakecov-store  # one writer at a time, so that none overwrites another's results
  interruptible: false

judge:
  extends: .flakecov
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - target=$CI_MERGE_REQUEST_TARGET_BRANCH_NAME
    - git fetch --depth="$GIT_DEPTH" origin "+refs/heads/$target:refs/remotes/origin/$target"
  cache:
    policy: pull
