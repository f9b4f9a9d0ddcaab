"""Arguments, terminal output and the demo."""
