# One upright KUKA LWR 4+, with no cup and no obstacles. Metres, radians and seconds.
version: 1
urdf: lwr.urdf.xacro
arms:
  arm:
    controller: arm_controller
    joints:
      - right_arm_0_joint
      - right_arm_1_joint
      - right_arm_2_joint
      - right_arm_3_joint
      - right_arm_4_joint
      - right_arm_5_joint
      - right_arm_6_joint
home:
  right_arm_0_joint: 0.0
  right_arm_1_joint: 0.6
  right_arm_2_joint: 0.0
  right_arm_3_joint: -0.6
  right_arm_4_joint: 0.0
  right_arm_5_joint: 0.4
  right_arm_6_joint: 0.0
limits:
  # KUKA's figure is not known. Hand-guided pours reach 4 to 9 rad/s².
  acceleration: 10.0
shapes:
  right_arm_7_link: []  # The wrist's shapes cover the flange.
