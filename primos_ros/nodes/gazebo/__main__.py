"""`python -m primos_ros.nodes.gazebo`."""

import sys

from primos_ros.nodes.gazebo.node import main

sys.exit(main())
