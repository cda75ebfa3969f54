"""The memory page: a local web app over the `Memory` facade."""
