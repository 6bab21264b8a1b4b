# The packages that the Python tests and recipes run on. This version of Anthropic's SDK uses httpx2.
channels: [conda-forge]
dependencies:
  - python=3.12
  - anthropic=1.4.0
  - litellm=1.82.6
  - boto3=1.43.65
  - aiobotocore=3.9.1
  - google-auth
  - opentelemetry-sdk=1.40.0
  - opentelemetry-exporter-otlp-proto-http=1.40.0
  - pip
  - setuptools
  - pytest
  - ruff=0.16.9
  - mypy=1.20.0
