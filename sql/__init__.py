"""The store: its tables and views, and how a version is published."""
