"""Stand-ins for the services that opgate posts to. All listen on loopback alone."""
