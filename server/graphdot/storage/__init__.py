"""Files on disk: reading one version of them, and replacing them safely."""
