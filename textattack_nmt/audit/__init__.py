"""``nmt-attack audit``: a plan of tests, their execution, and the verdict on their results."""
