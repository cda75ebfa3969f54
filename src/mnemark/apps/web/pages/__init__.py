"""One module a page. Each has `ROUTES`, of (method, path, handler); a handler takes a `PageRequest`."""
