"""From paths to tests: settings, lanes, discovery and selection."""
