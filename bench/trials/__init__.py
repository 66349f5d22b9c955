"""What the tools that try flakecov on a real repository share."""
