"""Previews and diffs, made in a worker process. The app imports only `client` and `frame`."""
