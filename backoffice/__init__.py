"""What every page of the admin shares: the site, list and page bases, roles, throttling."""
