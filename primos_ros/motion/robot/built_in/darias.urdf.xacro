<?xml version="1.0"?>
<!-- Darias: two LWR 4+ arms on a torso. A rigid gripper stands in for each five-fingered hand. -->
<robot name="darias" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="lwr_arm.xacro"/>

  <link name="world"/>
  <joint name="world_to_torso" type="fixed">
    <parent link="world"/>
    <child link="torso"/>
    <origin xyz="0 0 1.307"/>
  </joint>
  <link name="torso">
    <xacro:tube_inertia mass="60" radius="0.1" length="1.585" start="-1.307"/>
    <xacro:solid colour="graphite" xyz="-0.1 0 -0.5145"><box size="0.2 0.2 1.585"/></xacro:solid>
  </link>

  <xacro:macro name="darias_arm" params="side flange xyz rpy grip_rpy last_span">
    <joint name="${side}_mount" type="fixed">
      <parent link="torso"/>
      <child link="${side}_0_link"/>
      <origin xyz="${xyz}" rpy="${rpy}"/>
    </joint>
    <xacro:property name="links" value="#_0_link #_1_link #_2_link #_3_link #_4_link #_5_link #_6_link"/>
    <xacro:lwr_arm joints="${'#_SFE #_SAA #_HR #_EB #_WR #_WFE #_WAA'.replace('#', side).split()}"
                   links="${links.replace('#', side).split() + [flange]}"
                   shoulder="0.2" last_span="${last_span}"/>

    <joint name="${side}_flange_to_palm" type="fixed">
      <parent link="${flange}"/>
      <child link="${side}_palm"/>
    </joint>
    <link name="${side}_palm">
      <xacro:tube_inertia mass="1.0" radius="0.04" length="0.07"/>
      <xacro:tube radius="0.04" length="0.07" colour="silver"/>
    </link>

    <!-- Between the fingers. At the home pose z points up and x away from the wrist. -->
    <joint name="${side}_palm_to_grip" type="fixed">
      <parent link="${side}_palm"/>
      <child link="${side}_grip"/>
      <origin xyz="0 0 0.13" rpy="${grip_rpy}"/>
    </joint>
    <link name="${side}_grip">
      <xacro:tube_inertia mass="0.4" radius="0.05" length="0.03" start="-0.015"/>
      <xacro:solid colour="graphite" xyz="-0.058 0 0"><box size="0.028 0.11 0.03"/></xacro:solid>
      <xacro:solid colour="graphite" xyz="-0.012 0.048 0"><box size="0.064 0.014 0.03"/></xacro:solid>
      <xacro:solid colour="graphite" xyz="-0.012 -0.048 0"><box size="0.064 0.014 0.03"/></xacro:solid>
    </link>
  </xacro:macro>

  <xacro:darias_arm side="R" flange="right_endeffector_link" last_span="170"
                    xyz="-0.11 -0.06 0.193" rpy="${pi / 2} ${-pi / 2} ${pi / 6}"
                    grip_rpy="3.14159 -1.24868 0.72464"/>
  <xacro:darias_arm side="L" flange="left_endeffector_link" last_span="120"
                    xyz="-0.11 0.06 0.193" rpy="${pi / 2} ${pi / 2} ${5 * pi / 6}"
                    grip_rpy="3.14159 -1.24868 2.41696"/>
</robot>
