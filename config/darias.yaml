# Your Darias in one file. Copy it, fill it in, and pass it on:
#   ros2 launch primos_ros darias.launch.py robot:=my_darias.yaml
# Metres, radians and seconds. `world` is on the floor, 1.307 m under the torso's frame.
version: 1
extends: darias

# The executor stays stopped until all three of cup, table and bowl are given here.
# Measure them: these figures are a drawing's. Write `null` for one that you do not have.
# cup: {link: R_grip, xyz: [0.0, 0.0, -0.03], radius: 0.036, height: 0.08, wall: 0.004}
# scene:
#   table: {xyz: [0.7, 0.0, 0.4], size: [0.7, 1.4, 0.8]}
#   bowl: {xyz: [0.65, 0.0, 0.8], radius: 0.12, height: 0.06, wall: 0.006, scale_height: 0.02}

# If your driver has other names for the joints. docs/real-robot.md has kuka-lwr-ros2's.
# joint_names: {R_SFE: lwr_a1_joint, R_SAA: lwr_a2_joint, R_HR: lwr_e1_joint}

ros:
  # A name without a leading slash lies in the launch's namespace.
  joint_states: joint_states
  scale: scale  # std_msgs/Float64, in grams
  bowl: bowl  # geometry_msgs/PoseStamped, if a camera finds the bowl
  controller_manager: controller_manager
  # True takes an unused arm that publishes no joint states to stand at its home pose.
  unreported_arms_at_home: false

  # For a robot on ROS 1; see docs/ros1.md. Give the joint states, the scale and the controllers
  # their ROS 1 names then.
  # ros1_master: http://robot-pc:11311
  # A balance on a serial port of this computer. Its readings are published on the scale's topic.
  # serial_scale: {port: /dev/ttyUSB0, protocol: mt-sics, baud_rate: 9600, framing: 8N1}
  # Further outcomes, each a std_msgs/Float64 on the topic outcomes/NAME.
  # outcome_topics: [height]

  # These three apply with hardware_plugin:= or use_mock_hardware:=true.
  update_rate: 500  # Hz; it must match the driver's cycle
  command_interfaces: [position, effort]
  state_interfaces: [position, velocity, effort]

  arms:
    right:
      controller: right_arm_controller
      # The controller that frees the arm for hand-guiding. Name only one that you have seen
      # hold this arm still, and read "Hand-guiding" in docs/real-robot.md first.
      # teaching_controller: right_gravity_compensation
      # True only if the driver resets its position command whenever it changes mode.
      # driver_resets_command: false
      # The rest applies with hardware_plugin:=.
      # teaching_type: my_lab/MyGravityCompensation
      # teaching_parameters: {}  # `joints` is filled in
      # hardware_parameters: {name: lwr, ip: 192.168.0.10, port: 49939}
    left:
      controller: left_arm_controller
