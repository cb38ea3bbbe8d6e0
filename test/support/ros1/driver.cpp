// The joints of hardware.py under the real ros_control. docs/ros1.md says how to build and use it.
#include <controller_manager/controller_manager.h>
#include <hardware_interface/joint_command_interface.h>
#include <sensor_msgs/JointState.h>

#include <fstream>
#include <iomanip>
#include <map>
#include <mutex>

using sensor_msgs::JointState;

struct Joint {
  double position = 0, velocity = 0, effort = 0, command = 0, stalled = 0, sag = 0;
  double reported = 0, reported_velocity = 0, frozen = 0, pull = 0;
};

int main(int argc, char** argv) {
  ros::init(argc, argv, "fake_arm", ros::init_options::NoRosout);
  ros::NodeHandle settings("~");
  const auto names = settings.param("joints", std::vector<std::string>());
  const auto initial = settings.param("initial", std::vector<double>());
  const bool monotonic = settings.param("clock", std::string()) == "monotonic";
  std::ofstream log(settings.param("log", std::string()));

  std::map<std::string, Joint> joints;
  hardware_interface::JointStateInterface readable;
  hardware_interface::PositionJointInterface writable;
  log << std::setprecision(17) << "time";
  for (size_t index = 0; index < names.size(); ++index) {
    Joint& joint = joints[names[index]];
    joint.position = joint.reported = joint.command = initial.at(index);
    const auto& name = names[index];
    readable.registerHandle({name, &joint.reported, &joint.reported_velocity, &joint.effort});
    writable.registerHandle({{name, &joint.position, &joint.velocity, &joint.effort}, &joint.command});
    log << ',' << names[index];
  }
  hardware_interface::RobotHW hardware;
  hardware.registerInterface(&readable);
  hardware.registerInterface(&writable);

  std::mutex cycle;
  const auto done = settings.advertise<JointState>("done", 1000);
  const auto storing = [&](const std::string& topic, double Joint::*field) {
    return settings.subscribe<JointState>(topic, 1000, [&, field](JointState::ConstPtr given) {
      const std::lock_guard<std::mutex> lock(cycle);
      for (size_t index = 0; index < given->name.size(); ++index)
        joints.at(given->name[index]).*field = given->position.at(index);
      done.publish(given);
    }, {}, ros::TransportHints().tcpNoDelay());
  };
  const auto stall = storing("stall", &Joint::stalled), sag = storing("sag", &Joint::sag);
  const auto move = storing("move", &Joint::command), pull = storing("pull", &Joint::pull);
  const auto freeze = storing("freeze", &Joint::frozen);

  controller_manager::ControllerManager manager(&hardware);
  ros::AsyncSpinner spinner(2);
  spinner.start();
  const auto clock = [monotonic] {
    return monotonic ? ros::Time().fromNSec(ros::SteadyTime::now().toNSec()) : ros::Time::now();
  };
  ros::WallRate rate(settings.param("rate", 500.0));
  for (ros::Time last = clock(); ros::ok();) {
    rate.sleep();
    const std::lock_guard<std::mutex> lock(cycle);
    const ros::Time now = clock();
    for (auto& [name, joint] : joints) joint.command += joint.pull * (now - last).toSec();
    manager.update(now, now - last);
    log << std::endl << now;
    for (const auto& name : names) {
      Joint& joint = joints[name];
      const double position = joint.stalled ? joint.position : joint.command + joint.sag;
      joint.velocity = (position - joint.position) / (now - last).toSec();
      joint.position = position;
      joint.reported_velocity = joint.frozen ? 0 : joint.velocity;
      if (!joint.frozen) joint.reported = position;
      log << ',' << joint.command;
    }
    last = now;
  }
}
