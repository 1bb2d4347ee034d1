"""What pylit needs from the operating system: processes, files, terminals and the clock."""
