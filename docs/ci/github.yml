# Copy to .github/workflows/review.yml. It needs the secret ANTHROPIC_API_KEY, and the variables
# REVIEW_SOURCE_URL (the git URL to install from) and REVIEW_COMMIT (the commit to install).
name: Review

on:
  # A pull request can read the default branch's cache, but what it saves serves only itself. So the
  # program is built there, once for each REVIEW_COMMIT. Name your default branch.
  push:
    branches: [main]
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review]
  # A fork's own runs get no secrets, so a maintainer starts its review:
  #   gh workflow run review.yml -f number=12
  workflow_dispatch:
    inputs:
      number:
        description: The pull request to review
        type: number
        required: true

permissions:
  contents: read
  issues: read
  pull-requests: write

# Two runs at once could both post the same comment.
concurrency:
  group: review-${{ github.event.pull_request.number || inputs.number || 'program' }}

jobs:
  review:
    if: >-
      github.event_name != 'pull_request' ||
      (github.event.pull_request.head.repo.full_name == github.repository &&
      !github.event.pull_request.draft && github.actor != 'dependabot[bot]')
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      NUMBER: ${{ github.event.pull_request.number || inputs.number }}
    steps:
      - id: program
        uses: actions/cache/restore@v5
        with:
          path: ~/.cargo/bin/git-review
          key: git-review-program-${{ runner.os }}-${{ runner.arch }}-${{ vars.REVIEW_COMMIT }}
      - name: Install git review
        if: steps.program.outputs.cache-hit != 'true'
        env:
          SOURCE: ${{ vars.REVIEW_SOURCE_URL }}
          COMMIT: ${{ vars.REVIEW_COMMIT }}
        run: cargo install --locked --git "$SOURCE" --rev "$COMMIT" git-review
      - if: steps.program.outputs.cache-hit != 'true'
        uses: actions/cache/save@v5
        with:
          path: ~/.cargo/bin/git-review
          key: ${{ steps.program.outputs.cache-primary-key }}

      # The base, with its history. The pull request is read from git's objects, and never run.
      - if: env.NUMBER
        uses: actions/checkout@v6
        with:
          ref: ${{ github.base_ref }}
          fetch-depth: 0
      - id: memory
        if: env.NUMBER
        uses: actions/cache/restore@v5
        with:
          path: .git/git-review
          key: git-review-pr-${{ env.NUMBER }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: git-review-pr-${{ env.NUMBER }}-
      - name: Review
        if: env.NUMBER
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GITHUB_TOKEN: ${{ github.token }}
        run: git review --provider anthropic --pr "$NUMBER" --post
      # Also after a failed review, so that the next run pays only for what changed.
      - if: always() && steps.memory.outcome == 'success'
        uses: actions/cache/save@v5
        with:
          path: .git/git-review
          key: ${{ steps.memory.outputs.cache-primary-key }}
