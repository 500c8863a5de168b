"""Each file lowers one family of operators, with functions that `@lowers` marks."""
