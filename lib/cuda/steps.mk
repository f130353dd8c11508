# The device steps that follow the resize.
