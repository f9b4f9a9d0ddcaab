"""Published tables to HTML."""
