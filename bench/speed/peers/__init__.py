"""The peers. Each runs in a process of its own, so that its libraries and memory are its alone."""
