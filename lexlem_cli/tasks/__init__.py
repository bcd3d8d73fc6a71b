"""The library function behind each command. Each returns data and leaves the printing to `commands`."""
