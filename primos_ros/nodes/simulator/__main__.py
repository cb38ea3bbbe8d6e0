"""`python -m primos_ros.nodes.simulator`."""

import sys

from primos_ros.nodes.simulator.node import main

sys.exit(main())
