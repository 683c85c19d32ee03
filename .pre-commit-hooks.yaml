- id: git-review
  name: git review
  description: Reviews what is pushed, with the `git review` that is installed.
  entry: hooks/pre-push
  language: script
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  # Otherwise warnings, and the news that a review was incomplete, are hidden when the push goes on.
  verbose: true
