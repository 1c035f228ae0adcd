"""The ``nmt-attack`` command. Libraries load only once a command runs, so that ``--help`` is instant."""
