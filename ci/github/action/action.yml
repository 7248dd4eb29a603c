# Copy this folder to .github/actions/opgate. With no inputs it only installs opgate.
name: opgate
description: Install opgate, run one of its commands, and post the verdict.

inputs:
  wheel:
    description: The wheel that pip installs where the runner has no opgate, as an address, a path or a requirement such as `opgate[cupti] @ ADDRESS`.
    default: ""
  package:
    description: The address of opgate's .deb, to install in place of the wheel.
    default: ""
  command:
    description: A command that writes a verdict, such as `check --paired`. It is split at blanks, with no shell.
    default: ""
  base:
    description: Its --base. The default is the base of the pull request or merge queue, if there is one.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  post:
    description: Where to post the verdict, such as `github,slack`. `actions` needs no token; empty posts nothing.
    default: github
  token:
    description: Needs `pull-requests` and `statuses` to write. Only the step that posts sees it.
    default: ${{ github.token }}
  slack-webhook:
    description: The address of a Slack incoming webhook. Only the step that posts sees it.
    default: ""

outputs:
  verdict:
    description: The verdict's file; empty where the command reached none.
    value: ${{ steps.measure.outputs.verdict }}

runs:
  using: composite
  steps:
    - name: Install opgate, unless the runner has it
      shell: bash
      env:
        WHEEL: ${{ inputs.wheel }}
        PACKAGE: ${{ inputs.package }}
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

    - name: Restore the built base, and Triton's and Inductor's caches
      if: ${{ inputs.command != '' }}
      uses: actions/cache/restore@v6
      with:
        path: |
          **/.opgate/checkouts
          ${{ runner.temp }}/opgate-cache
          ~/.cache/opgate
        key: opgate-cache-${{ github.job }}-${{ strategy.job-index }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: |
          opgate-cache-${{ github.job }}-${{ strategy.job-index }}-
          opgate-cache-

    - name: Measure
      id: measure
      if: ${{ inputs.command != '' }}
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        BASE: ${{ inputs.base }}
        TRITON_CACHE_DIR: ${{ runner.temp }}/opgate-cache/triton
        TORCHINDUCTOR_CACHE_DIR: ${{ runner.temp }}/opgate-cache/inductor
      run: |
        read -r -a words <<< "${COMMAND//$'\n'/ }"
        if [[ -n $BASE && ${words[0]} =~ ^(check|audit)$ ]]; then words+=(--base "$BASE"); fi
        verdict="$(mktemp -d -p "$RUNNER_TEMP")/verdict.json"
        status=0
        opgate "${words[@]}" -o "$verdict" || status=$?
        if [[ -f $verdict ]]; then echo "verdict=$verdict" >> "$GITHUB_OUTPUT"; fi
        exit "$status"

    - name: Keep the built base, and Triton's and Inductor's caches
      if: ${{ !cancelled() && inputs.command != '' }}
      uses: actions/cache/save@v6
      with:
        path: |
          **/.opgate/checkouts
          ${{ runner.temp }}/opgate-cache
          ~/.cache/opgate
        key: opgate-cache-${{ github.job }}-${{ strategy.job-index }}-${{ github.run_id }}-${{ github.run_attempt }}

    - name: Post
      if: ${{ !cancelled() && steps.measure.outputs.verdict != '' && inputs.post != '' }}
      shell: bash
      env:
        VERDICT: ${{ steps.measure.outputs.verdict }}
        TARGETS: ${{ inputs.post }}
        GITHUB_TOKEN: ${{ inputs.token }}
        SLACK_WEBHOOK_URL: ${{ inputs.slack-webhook }}
      run: opgate post "$VERDICT" --to "$TARGETS"
