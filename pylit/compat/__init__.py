"""Loads lit configurations, and serves `import lit` while they run."""
