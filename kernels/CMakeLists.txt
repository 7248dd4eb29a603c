# The built-in provider.
