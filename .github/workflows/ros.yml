# Builds with colcon and runs the launch files, on ROS from apt.
name: ROS

on: [push, pull_request]

permissions:
  contents: read

jobs:
  launch:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy]
    container:
      image: ros:${{ matrix.distro }}
      options: --shm-size=1g # the tests talk over shared memory only
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/gwcnet_ros
      - name: Install, as docs/install.md says
        run: |
          apt-get update
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src -y
          PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --user openvino --no-deps
      - name: Build
        run: |
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          colcon build
      - name: Test
        run: |
          source install/setup.bash
          ros2 pkg prefix gwcnet_ros
          # Humble's pytest is too old to read this from pyproject.toml.
          export PYTHONPATH="$PWD/src/gwcnet_ros/test:$PYTHONPATH"
          colcon test --event-handlers console_direct+ --return-code-on-test-failure \
            --pytest-args test/ros/test_launch_files.py test/ros/test_cv_bridge.py
