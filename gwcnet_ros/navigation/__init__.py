"""What a costmap marks and clears."""
