# A lab's own measurements of Darias, with the left elbow held in.
version: 1
extends: darias
joint_names: {R_SFE: lwr_a1_joint}
limits:
  margin: 0.05
  joints:
    L_EB: {lower: 0.5, velocity: 1.0, acceleration: 4.0}
cup: {link: R_grip, xyz: [0.0, 0.0, -0.04], radius: 0.04, height: 0.1}
scene:
  clearance: 0.015
  table: {xyz: [0.7, 0.0, 0.725], size: [0.8, 1.6, 0.05]}
  bowl: null
  boxes:
    camera: {xyz: [1.0, 0.5, 1.2], rpy: [0.0, 0.0, 0.5], size: [0.1, 0.2, 0.3]}
