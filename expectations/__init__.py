"""Great Expectations suites for the ingested tables and for assignment coverage."""

import os

# Read once, when Great Expectations is first imported.
os.environ["GX_ANALYTICS_ENABLED"] = "false"
