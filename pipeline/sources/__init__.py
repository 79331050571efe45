"""Finding and cloning repositories, and reading their files."""
