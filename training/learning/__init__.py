"""The `local` detector learns from the reviews: on demand, and by itself each night."""
