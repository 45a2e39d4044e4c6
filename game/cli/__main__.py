"""`python -m polhode.game.cli`, for where the `polhode` script is not on the path."""

import sys

from . import main

if __name__ == "__main__":
    sys.exit(main())
