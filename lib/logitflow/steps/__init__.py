"""One thin module for each step: read artifacts, call the library, write artifacts."""
