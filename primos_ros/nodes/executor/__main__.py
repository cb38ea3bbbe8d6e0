"""`python -m primos_ros.nodes.executor`."""

import sys

from primos_ros.nodes.executor.node import main

sys.exit(main())
