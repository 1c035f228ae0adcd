from textattack_nmt.cli.main import launch

raise SystemExit(launch())
