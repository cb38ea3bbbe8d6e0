"""`python -m primos_ros.nodes.scale`."""

import sys

from primos_ros.nodes.scale.node import main

sys.exit(main())
