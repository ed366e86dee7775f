# Will a fleet of ROS 2 robots find itself? Each robot is a copy of robot.json.
name: fleet
topology: robot.json
robots: [1, 2, 4]
middleware: [fastdds, cyclonedds]
