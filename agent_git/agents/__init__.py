"""Evidence of who wrote what: a package for each agent or format, all listed in `registry`.

`shared` and `shell` hold what their readers have in common.
"""
