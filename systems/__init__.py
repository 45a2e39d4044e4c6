"""The physics plugin: forces, integration, collision, joints and queries."""
