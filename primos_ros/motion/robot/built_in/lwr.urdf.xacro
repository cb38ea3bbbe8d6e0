<?xml version="1.0"?>
<!-- One upright LWR 4+, standing at the origin. -->
<robot name="lwr" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="lwr_arm.xacro"/>

  <link name="world"/>
  <joint name="world_to_base" type="fixed">
    <parent link="world"/>
    <child link="right_arm_0_link"/>
  </joint>
  <xacro:lwr_arm joints="${['right_arm_%d_joint' % i for i in python.range(7)]}"
                 links="${['right_arm_%d_link' % i for i in python.range(8)]}"/>
</robot>
