"""The most that one spec may ask for. docs/limits.md lists these for users."""

FILE_BYTES = 4_000_000
TOKENS = 500_000  # in one file
IMPORT_DEPTH = 100
NESTING = 200  # typing recurses a few frames for each level, and Python allows 1,000
DIGITS = 1_000
VECTOR_LENGTH = 1_000_000
RANKS = 10_000  # the k of `topk`
EXPANSION = 100_000  # steps of work beyond the text itself, for any spec
EXPANSION_PER_TOKEN = 10  # and so many more for each token, so that length alone is never refused
VARIABLES = 15_000_000  # summed over all terms, each of which holds the set of its variables
DIAGRAM_NODES = 300
ERRORS = 50
SHOWN_CHARACTERS = 2_000
