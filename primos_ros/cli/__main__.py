"""`python -m primos_ros.cli`."""

import sys

from primos_ros.cli.main import main

sys.exit(main())
