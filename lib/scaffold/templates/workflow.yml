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
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false

      # Install here what your tests and benchmarks import, such as pytest and PyTorch, unless the runner has it.

      - name: Install opgate, unless the runner has it
        env:
          WHEEL: ${{ vars.OPGATE_WHEEL }} # the wheel's address, or: opgate[cupti] @ ADDRESS
          PACKAGE: ${{ vars.OPGATE_DEB }} # or the address of a .deb
        run: |
          command -v opgate && exit
          if [[ -n $PACKAGE ]]; then
            curl --fail --location --output "$RUNNER_TEMP/opgate.deb" "$PACKAGE"
            sudo apt-get update
            sudo apt-get install --yes "$RUNNER_TEMP/opgate.deb"
            exit
          fi
          # The system's Python takes no packages, so it gets an environment that also sees its own.
          if python3 -c 'import sys; sys.exit(sys.prefix != sys.base_prefix)'; then
            python3 -m venv --system-site-packages "$RUNNER_TEMP/opgate-venv"
            PATH=$RUNNER_TEMP/opgate-venv/bin:$PATH
          fi
          python3 -m pip install --only-binary opgate "${WHEEL:?set the repository variable OPGATE_WHEEL to the address of the opgate wheel}"
          python3 -c 'import sys; print(sys.prefix + "/bin")' >> "$GITHUB_PATH"
@BUILD_STEP@
      - name: Restore the built base, and Triton's and Inductor's caches
        uses: actions/cache/restore@v6
        with:
          path: |
            **/.opgate/checkouts
            ${{ runner.temp }}/opgate-cache
            ~/.cache/opgate
          key: opgate-cache-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: opgate-cache-

      - name: Measure
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
          TRITON_CACHE_DIR: ${{ runner.temp }}/opgate-cache/triton
          TORCHINDUCTOR_CACHE_DIR: ${{ runner.temp }}/opgate-cache/inductor
        run: opgate check --device @DEVICE@ --base "$BASE" --paired -o verdict.json

      - name: Keep the built base, and Triton's and Inductor's caches
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v6
        with:
          path: |
            **/.opgate/checkouts
            ${{ runner.temp }}/opgate-cache
            ~/.cache/opgate
          key: opgate-cache-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Report
        if: >-
          !cancelled() && hashFiles('**/verdict.json') != '' &&
          (github.event_name == 'merge_group' || github.event.pull_request.head.repo.full_name == github.repository)
        env:
          GITHUB_TOKEN: ${{ github.token }}
        # With a name of its own, the status is the same whichever model of CPU or card the job got.
        run: opgate post verdict.json --to github --report-name @NAME@
