# Copy this to .github/workflows/tests.yml, and put the owner of your copy of flakecov in the last line.
name: Tests
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/flakecov@main
