import sys

from agent_git.cli.main import main

sys.exit(main())
