"""One step of a job a file. Each method of `Run` calls one."""
