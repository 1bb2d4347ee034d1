"""Running tests: the scheduler, the worker, and the back ends between them."""
