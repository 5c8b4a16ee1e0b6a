# Gates a pull request on two GPU machines, and posts the verdict as a comment.
# Call it from a workflow that has uploaded the folders `new` and `old` as the artifact `builds`.
# That workflow must grant `pull-requests: write`. Each runner needs perfctl, and the last job needs `gh`.
# Add the label of your GPU machines to the first job's `runs-on`.
name: Performance gate

on: workflow_call

permissions:
  contents: read

jobs:
  gate:
    runs-on: [self-hosted, linux]
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: builds
      # An artifact loses its files' modes.
      - run: chmod -R +x new old
      - run: >-
          perfctl suite all --build-dir new --against old --devices all --changed-only
          --time-budget 25m --policy perf-policy.toml --shard ${{ matrix.shard }}/2
          --rundir perfctl-runs/shard-${{ matrix.shard }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: perfctl-runs
          overwrite: true

  verdict:
    needs: gate
    if: ${{ !cancelled() }}
    runs-on: self-hosted
    permissions:
      pull-requests: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
      PULL_REQUEST: ${{ github.event.pull_request.number }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          merge-multiple: true
          path: ${{ runner.temp }}/shards
      - name: Judge the shards together
        run: perfctl show "$RUNNER_TEMP"/shards/*/* -o "$RUNNER_TEMP/comment.md" -o "$RUNNER_TEMP/report.html"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: performance-report
          path: ${{ runner.temp }}/report.html
          overwrite: true
      - name: Write the job's summary
        if: ${{ !cancelled() }}
        run: cat "$RUNNER_TEMP/comment.md" >>"$GITHUB_STEP_SUMMARY"
      # The token of a fork's pull request cannot write, so that gets only the summary.
      - name: Post the comment
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        run: gh pr comment "$PULL_REQUEST" --body-file "$RUNNER_TEMP/comment.md"
