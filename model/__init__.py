"""Settings, canonical tables and errors."""
