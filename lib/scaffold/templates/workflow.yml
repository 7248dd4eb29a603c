# Measures each pull request against its base. The page docs/pull-requests.md of opgate covers forks, which
# get no comment from this workflow, and other forges.
name: opgate
on:
  pull_request:
  merge_group:

permissions:
  contents: read
  pull-requests: write
  statuses: write

concurrency:
  group: ${{ github.workflow_ref }}-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: @RUNNER@
    timeout-minutes: 30
    defaults:
      run:
        working-directory: @FOLDER@
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false

      - name: Install opgate, unless the runner has it
        env:
          PACKAGE: ${{ vars.OPGATE_DEB }}
        run: |
          command -v opgate && exit
          curl --fail --location --output "$RUNNER_TEMP/opgate.deb" \
            "${PACKAGE:?set the repository variable OPGATE_DEB to the address of the opgate .deb}"
          sudo apt-get update
          sudo apt-get install --yes "$RUNNER_TEMP/opgate.deb"
@BUILD_STEP@
      - name: Measure
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        run: opgate check --device @DEVICE@ --base "$BASE" --paired -o verdict.json

      - name: Report
        if: ${{ !cancelled() && hashFiles('**/verdict.json') != '' && !github.event.pull_request.head.repo.fork }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: opgate post verdict.json --to github
