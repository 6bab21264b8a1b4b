# The oldest supported Python, with a version of Anthropic's SDK that uses httpx.
channels: [conda-forge]
dependencies:
  - python=3.10
  - anthropic=0.86.0
  - boto3=1.43.65
  - pip
  - setuptools
  - pytest
