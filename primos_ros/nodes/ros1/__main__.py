"""`python -m primos_ros.nodes.ros1`."""

import sys

from primos_ros.nodes.ros1.node import main

sys.exit(main())
