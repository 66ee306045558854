"""What reading its partner wins the agent."""
