"""Whether a challenger is better than the incumbent, and making it the default if so."""
