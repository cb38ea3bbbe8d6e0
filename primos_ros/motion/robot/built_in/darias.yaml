# Darias with a cup in its right hand. Metres, radians and seconds.
# The cup, table and bowl are a drawing for simulation: measure your own for a real robot.
version: 1
urdf: darias.urdf.xacro
arms:
  right:
    controller: right_arm_controller
    joints: [R_SFE, R_SAA, R_HR, R_EB, R_WR, R_WFE, R_WAA]
  left:
    controller: left_arm_controller
    joints: [L_SFE, L_SAA, L_HR, L_EB, L_WR, L_WFE, L_WAA]
home:
  R_SFE: -0.315
  R_SAA: 0.932
  R_HR: 1.983
  R_EB: -1.370
  R_WR: 1.999
  R_WFE: -0.501
  R_WAA: 1.000
  L_SFE: 0.315
  L_SAA: -0.932
  L_HR: -1.983
  L_EB: 1.370
  L_WR: -1.999
  L_WFE: 0.501
  L_WAA: -1.000
limits:
  # KUKA's figure is not known. Hand-guided pours reach 4 to 9 rad/s².
  acceleration: 10.0
cup: {link: R_grip, xyz: [0.0, 0.0, -0.03], radius: 0.036, height: 0.08, wall: 0.004}
scene:
  table: {xyz: [0.7, 0.0, 0.4], size: [0.7, 1.4, 0.8]}
  bowl: {xyz: [0.65, 0.0, 0.8], radius: 0.12, height: 0.06, wall: 0.006, scale_height: 0.02}
