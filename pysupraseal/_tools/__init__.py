"""What the commands do besides proving and serving."""
