"""The matcher, the rig's geometry and the pipeline."""
