"""What comes in: agents, prompts, calls, turns, verdicts and labels."""
