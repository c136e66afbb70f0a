import pytest


@pytest.fixture
def robot():
    import rclpy
    from dds import Robot

    rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
    robot = Robot()
    yield robot
    robot.close()
    rclpy.shutdown()
