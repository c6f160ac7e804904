"""What every other part of the agent uses: errors, text, topics and the clock."""
