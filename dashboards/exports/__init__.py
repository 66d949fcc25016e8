"""What leaves the site: the accuracy report, the table of turns, and their schedule."""
