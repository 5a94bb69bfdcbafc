"""How the learned map is found. Start with search.py; docs/learned-map.md has the method."""
