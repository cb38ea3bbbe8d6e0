"""`python -m primos_ros.nodes.rehearsal`."""

import sys

from primos_ros.nodes.rehearsal.node import main

sys.exit(main())
