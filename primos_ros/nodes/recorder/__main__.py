"""`python -m primos_ros.nodes.recorder`."""

import sys

from primos_ros.nodes.recorder.node import main

sys.exit(main())
