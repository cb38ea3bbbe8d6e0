"""Principal Movement Primitives: teach an arm by hand, then let an agent improve the movement."""

import pkgutil

# rosidl generates primos_ros.msg, .srv and .action into the install tree; join the two.
__path__ = pkgutil.extend_path(__path__, __name__)
