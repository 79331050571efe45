"""What the parser refuses to read. Each limit is far above anything people write."""

MAX_FILE_BYTES = 5_000_000

# Brackets, blocks and interpolations open at once.
MAX_NESTING = 200

# Levels of one expression's tree, where each operator or traversal step in a chain is a level.
# It leaves a recursive evaluator 20 frames a level under a recursion limit of 10,000.
MAX_DEPTH = 500

# Bounds a number's written length and its exponent.
MAX_NUMBER_DIGITS = 1000

# Combining marks in a row. Unicode normalisation takes time quadratic in their number.
MAX_COMBINING_MARKS = 200
