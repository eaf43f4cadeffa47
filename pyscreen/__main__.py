import sys

from pyscreen.cli import main

sys.exit(main())
