# These look at whole suites, since a changed check file or configuration concerns tests that did not change.
- id: pylit-lint
  name: pylit lint
  description: Find checks and directives that can never fire.
  language: python
  entry: pylit lint
  args: ["."]
  pass_filenames: false

- id: pylit-lint-portable
  name: pylit lint --portable
  description: The same, and also what LLVM's lit and FileCheck would ignore or refuse.
  language: python
  entry: pylit lint --portable
  args: ["."]
  pass_filenames: false
