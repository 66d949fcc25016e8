"""Which agents a user may see. `backoffice.visibility` keeps every query to them."""
