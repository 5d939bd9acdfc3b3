"""The machine: the library, devices, files, memory and threads."""
