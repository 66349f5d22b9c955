name: flakecov
description: Build and test a C or C++ project, and tell flaky failures from regressions with no rerun.

inputs:
  args:
    description: Arguments for `flakecov run`, quoted as in a shell.
    default: ""
  store-name:
    description: Jobs with the same name share one history.
    default: ${{ github.job }}-${{ strategy.job-index }}
  depth:
    description: How many commits of a shallow checkout to fetch in search of a base.
    default: "100"

outputs:
  json:
    description: The path of the JSON report.
    value: ${{ runner.temp }}/flakecov/report.json
  junit:
    description: The path of the JUnit report.
    value: ${{ runner.temp }}/flakecov/junit.xml
  markdown:
    description: The path of the Markdown report.
    value: ${{ runner.temp }}/flakecov/summary.md
  store:
    description: The path of the store, for `flakecov stats` or `flakecov dashboard`.
    value: ${{ runner.temp }}/flakecov/history.db

runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/github-step" prepare'
      env:
        DEPTH: ${{ inputs.depth }}

    - if: steps.prepare.outputs.program-key != ''
      id: program
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/flakecov/program
        key: ${{ steps.prepare.outputs.program-key }}
    - if: steps.prepare.outputs.program-key != ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/github-step" install'
    - if: steps.prepare.outputs.program-key != '' && steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/flakecov/program
        key: ${{ steps.prepare.outputs.program-key }}

    # Every job saves under a key of its own, so none overwrites another. This takes the store of the job that ran the
    # parent commit, or else the newest one.
    - uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/flakecov/cached.db
        key: flakecov-store/${{ inputs.store-name }}/${{ steps.prepare.outputs.parent }}/
        restore-keys: flakecov-store/${{ inputs.store-name }}/
    - id: judge
      shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/github-step" run'
      env:
        ARGS: ${{ inputs.args }}

    # The newest store is merged in before saving, which keeps what other jobs recorded meanwhile.
    - if: always() && steps.judge.outputs.save == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/flakecov/cached.db
        key: flakecov-store/${{ inputs.store-name }}/
        restore-keys: flakecov-store/${{ inputs.store-name }}/
    - if: always() && steps.judge.outputs.save == 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/github-step" export'
    - if: always() && steps.judge.outputs.save == 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/flakecov/cached.db
        key: flakecov-store/${{ inputs.store-name }}/${{ github.sha }}/${{ steps.prepare.outputs.unique }}
