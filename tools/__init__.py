"""Development tools. None of them ships in the package."""
