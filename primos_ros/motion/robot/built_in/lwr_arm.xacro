<?xml version="1.0"?>
<!-- One KUKA LWR 4+ from primitives. Lengths, limits and masses are those that public
     descriptions agree on; the shapes and the inertias that follow from them are estimates. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="orange"><color rgba="0.95 0.45 0.08 1"/></material>
  <material name="silver"><color rgba="0.75 0.76 0.78 1"/></material>
  <material name="graphite"><color rgba="0.22 0.23 0.26 1"/></material>

  <!-- What is seen is what is checked. -->
  <xacro:macro name="solid" params="colour xyz:='0 0 0' *shape">
    <visual>
      <origin xyz="${xyz}"/>
      <geometry><xacro:insert_block name="shape"/></geometry>
      <material name="${colour}"/>
    </visual>
    <collision>
      <origin xyz="${xyz}"/>
      <geometry><xacro:insert_block name="shape"/></geometry>
    </collision>
  </xacro:macro>

  <xacro:macro name="tube" params="radius length start:=0 colour:=orange">
    <xacro:solid colour="${colour}" xyz="0 0 ${start + length / 2}">
      <cylinder radius="${radius}" length="${length}"/>
    </xacro:solid>
  </xacro:macro>

  <xacro:macro name="ball" params="radius z:=0 colour:=silver">
    <xacro:solid colour="${colour}" xyz="0 0 ${z}"><sphere radius="${radius}"/></xacro:solid>
  </xacro:macro>

  <xacro:macro name="tube_inertia" params="mass radius length start:=0">
    <xacro:property name="across" value="${mass * (3 * radius**2 + length**2) / 12}"/>
    <inertial>
      <origin xyz="0 0 ${start + length / 2}"/>
      <mass value="${mass}"/>
      <inertia ixx="${across}" iyy="${across}" izz="${mass * radius**2 / 2}"
               ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <!-- joints: 7 names. links: 8 names, from the base to the flange. -->
  <xacro:macro name="lwr_arm" params="joints links shoulder:=0.2005 last_span:=170">
    <xacro:macro name="lwr_axis" params="index z axis span speed effort joints:=^ links:=^">
      <joint name="${joints[index]}" type="revolute">
        <parent link="${links[index]}"/>
        <child link="${links[index + 1]}"/>
        <origin xyz="0 0 ${z}"/>
        <axis xyz="${axis}"/>
        <limit lower="${-radians(span)}" upper="${radians(span)}"
               velocity="${radians(speed)}" effort="${effort}"/>
      </joint>
    </xacro:macro>
    <xacro:lwr_axis index="0" z="0.11" axis="0 0 1" span="170" speed="110" effort="176"/>
    <xacro:lwr_axis index="1" z="${shoulder}" axis="0 -1 0" span="120" speed="110" effort="176"/>
    <xacro:lwr_axis index="2" z="0.2" axis="0 0 1" span="170" speed="130" effort="100"/>
    <xacro:lwr_axis index="3" z="0.2" axis="0 1 0" span="120" speed="130" effort="100"/>
    <xacro:lwr_axis index="4" z="0.2" axis="0 0 1" span="170" speed="130" effort="100"/>
    <xacro:lwr_axis index="5" z="0.19" axis="0 -1 0" span="120" speed="180" effort="38"/>
    <xacro:lwr_axis index="6" z="0.078" axis="0 0 1" span="${last_span}" speed="180" effort="38"/>

    <link name="${links[0]}">
      <xacro:tube_inertia mass="1.21" radius="0.075" length="0.11"/>
      <xacro:tube radius="0.075" length="0.11" colour="graphite"/>
    </link>
    <xacro:macro name="lwr_segment" params="name housing">
      <link name="${name}">
        <xacro:tube_inertia mass="2.3" radius="0.06" length="0.2"/>
        <xacro:tube radius="0.065" length="0.2"/>
        <xacro:if value="${housing}"><xacro:ball radius="0.072"/></xacro:if>
      </link>
    </xacro:macro>
    <xacro:lwr_segment name="${links[1]}" housing="false"/>
    <xacro:lwr_segment name="${links[2]}" housing="true"/>
    <xacro:lwr_segment name="${links[3]}" housing="false"/>
    <xacro:lwr_segment name="${links[4]}" housing="true"/>
    <link name="${links[5]}">
      <xacro:tube_inertia mass="1.6" radius="0.055" length="0.15"/>
      <xacro:tube radius="0.06" length="0.09"/>
      <xacro:ball radius="0.06" z="0.09" colour="orange"/>
    </link>
    <!-- The flange is round, so its shape can sit on the wrist, which is its neighbour. -->
    <link name="${links[6]}">
      <xacro:tube_inertia mass="1.49" radius="0.06" length="0.1" start="-0.05"/>
      <xacro:ball radius="0.07"/>
      <xacro:tube radius="0.04" length="0.028" start="0.05" colour="graphite"/>
    </link>
    <link name="${links[7]}">
      <xacro:tube_inertia mass="0.11" radius="0.04" length="0.03" start="-0.03"/>
    </link>
  </xacro:macro>
</robot>
