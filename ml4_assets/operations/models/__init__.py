"""The models that an experiment has trained: keeping them, comparing them, and promoting one."""
