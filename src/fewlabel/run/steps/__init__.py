"""One step of a job a file. Each command of the command line calls one."""
