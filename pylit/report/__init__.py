"""One consumer of events for each output."""
